/** Keeps one Pod that ships a cluster's changes, and a snapshot that those can be replayed onto. */
import type { Shipping } from "../../api/agent-task.js";
import type { Cluster } from "../../cluster/facts.js";
import type { ClusterEvent } from "../../cluster/step.js";
import { stampOf } from "../choice.js";
import { isFinished, type Backup } from "../schedule.js";

export interface ShipperPod {
  namespace: string;
  name: string;
  uid: string;
  /** Whether it was made from what is wanted now. */
  isCurrent: boolean;
  /** Whether it has ended, keeps failing, or is on a dead node. */
  isLost: boolean;
  /** Why it does not report. */
  trouble?: string;
}

export interface ObservedShipper {
  /** Those that are being deleted are left out. */
  pods: ShipperPod[];
  report?: Shipping;
}

/** What the cluster's status is made from. */
export interface ShippingFacts extends Partial<Shipping> {
  clusterID?: string;
}

export type ShipperStep =
  { kind: "StartShipper" } | { kind: "DeleteShipper"; pod: Pick<ShipperPod, "namespace" | "name" | "uid"> };
type SnapshotStep = { kind: "CreateBackup"; name: string; madeFor: string; event?: ClusterEvent };

interface Observed {
  now: number;
  cluster?: Cluster;
  backups: Backup[];
  shipper?: ObservedShipper;
}

/** How long after a failure another snapshot is taken. */
const RETRY_MS = 60_000;

export const isShipped = ({ spec, deleting, lastStatus }: Cluster): boolean =>
  spec.backup?.continuous.enabled === true && spec.replicas > 0 && !deleting && lastStatus?.clusterID !== undefined;

/** The shipper lists the store again whenever this changes. */
export const lastBackupOf = (backups: Backup[]): string =>
  backups
    .filter(isFinished)
    .map(({ name, status }) => `${status?.completionTime}/${name}`)
    .sort()
    .at(-1) ?? "";

export const gapName = (revision: number): string => `gap/${revision}`;

/** Whether a gap still lacks the snapshot that is to follow it. */
export const isOpenGap = ({ lostRevision }: Partial<Shipping>, backups: Backup[]): boolean =>
  lostRevision !== undefined &&
  !backups.some(({ madeFor, status }) => madeFor === gapName(lostRevision) && status?.phase === "Succeeded");

function snapshotSteps(cluster: Cluster, report: Shipping, { backups, now }: Observed): SnapshotStep[] {
  const { lostRevision, needsSnapshot, listedAfter } = report;
  const isNewGap = lostRevision !== undefined && !backups.some(({ madeFor }) => madeFor === gapName(lostRevision));
  const last = backups.findLast(({ madeFor }) => madeFor)?.status;
  const mayTry = last?.phase !== "Failed" || now >= Date.parse(last.completionTime ?? "") + RETRY_MS;
  if (!(needsSnapshot || isNewGap) || !mayTry || !backups.every(isFinished) || listedAfter !== lastBackupOf(backups))
    return [];
  const name = `${cluster.name}-${stampOf(now).slice(0, 15).replace("T", "-")}`;
  if (lostRevision === undefined || !isOpenGap(report, backups))
    return [{ kind: "CreateBackup", name, madeFor: "changes" }];
  const message = `Changes up to revision ${lostRevision} were compacted before they were shipped. ${name} starts a new window.`;
  return [
    {
      kind: "CreateBackup",
      name,
      madeFor: gapName(lostRevision),
      event: { reason: "HistoryGap", message, series: "" },
    },
  ];
}

/** `maySnapshot` is false while a scheduled backup is about to be made, which serves as well. */
export function planShipper(observed: Observed, maySnapshot: boolean): (ShipperStep | SnapshotStep)[] {
  const { cluster, shipper } = observed;
  if (!cluster || !shipper || cluster.spec.paused) return [];
  const isWanted = isShipped(cluster);
  const kept = isWanted ? shipper.pods.find(({ isCurrent, isLost }) => isCurrent && !isLost) : undefined;
  return [
    ...shipper.pods.filter((pod) => pod !== kept).map((pod): ShipperStep => ({ kind: "DeleteShipper", pod })),
    ...(isWanted && !kept ? [{ kind: "StartShipper" } as const] : []),
    ...(kept && shipper.report && maySnapshot ? snapshotSteps(cluster, shipper.report, observed) : []),
  ];
}

/** The milliseconds until the shipper is asked again. */
export function shipperPollOf({ cluster, shipper }: Observed): number {
  const { enabled, intervalSeconds = 0 } = cluster?.spec.backup?.continuous ?? {};
  if (!enabled) return Infinity;
  return shipper?.report?.window ? Math.min(Math.max(intervalSeconds * 500, 1000), 10_000) : 2000;
}

/** `refusal` is why Kubernetes does not take the Pod. */
export function shippingOf(
  { cluster, shipper, now }: Observed,
  refusal?: string,
  last?: ShippingFacts,
): ShippingFacts | undefined {
  if (!cluster || !isShipped(cluster)) return undefined;
  const clusterID = cluster.lastStatus?.clusterID;
  if (shipper?.report) return { ...shipper.report, clusterID };
  const message = refusal ? `Kubernetes refuses its Pod: ${refusal}` : (shipper?.pods[0]?.trouble ?? "it has no Pod");
  return { clusterID, trouble: { message, since: last?.trouble?.since ?? now } };
}
