import { isIPv6 } from "node:net";
import { readAtMost } from "../../../api/limit.js";
import { ANNOTATIONS, LABELS } from "../../../api/names.js";
import { oncePerObject } from "../../../api/once.js";
import { SHIPPER_PORT, Shipping, type ShipperQuery } from "../../../api/shipping.js";
import type { Cluster } from "../../../cluster/facts.js";
import { readCluster } from "../../../cluster/observe/cluster.js";
import { PodContent, readPod } from "../../../cluster/observe/pod.js";
import type { Jobs } from "../../../jobs/jobs.js";
import { detectLostPod, readPodState } from "../../../jobs/observe.js";
import type { KubeApi } from "../../../kube/api.js";
import { errorMessage } from "../../../kube/errors.js";
import type { KubeObject } from "../../../kube/kinds.js";
import type { Objects, Store } from "../../../kube/store.js";
import type { Backup, ShippingFacts } from "../facts.js";
import { failedRestores } from "./failed-restores.js";
import {
  lastClosedGap,
  isShipped,
  lastBackupMarker,
  versionToRestore,
  type ObservedShipper,
  type ShipperPod,
} from "./plan.js";
import { hasOtherRecipients, shipperOrder } from "./pod.js";

const REPORT_MS = 2000;
const REPORT_MIB = 1;
const RECREATE_AFTER_MS = 120_000;

/**
 * The backup loops publish the state of each continuous backup here, by cluster key, for the clusters' loops to report.
 */
export const shippingByCluster = oncePerObject<Store, Map<string, ShippingFacts>>(() => new Map());

async function fetchReport(ip: string, { closedGap, ...rest }: ShipperQuery): Promise<Shipping> {
  const query = new URLSearchParams({ ...rest, closedGap: String(closedGap) });
  const url = `http://${isIPv6(ip) ? `[${ip}]` : ip}:${SHIPPER_PORT}/?${String(query)}`;
  const { body } = await fetch(url, { signal: AbortSignal.timeout(REPORT_MS), redirect: "error" });
  return Shipping.parse(JSON.parse(String(await readAtMost(body as AsyncIterable<Buffer>, REPORT_MIB, "the report"))));
}

async function queryShipper(
  api: KubeApi,
  pod: KubeObject,
  query: ShipperQuery,
): Promise<{ report?: Shipping; trouble?: string }> {
  const { ip } = readPod(pod);
  const isRunning = PodContent.parse(pod).status.containerStatuses.every(({ state }) => state.running);
  if (!ip || !isRunning) return { trouble: (await readPodState(api, pod, Infinity)).message || "its Pod is starting" };
  return fetchReport(ip, query).then(
    (report) => ({ report }),
    (error: unknown) => ({
      trouble: `its Pod ${pod.metadata.name} does not respond on port ${SHIPPER_PORT}: ${errorMessage(error)}`,
    }),
  );
}

/**
 * Whether to recreate the Pod. That includes a Pod in back-off: the kubelet waits up to five minutes, even after a
 * Secret is corrected.
 */
function isLost(object: KubeObject): boolean {
  const { ended, otherContainer, createdAt } = readPod(object);
  const isBackingOff =
    otherContainer?.waiting?.reason.endsWith("BackOff") && Date.now() > createdAt + RECREATE_AFTER_MS;
  return ended || isBackingOff === true || detectLostPod(object, Infinity) !== undefined;
}

const shipperQuery = (cluster: Cluster, backups: Backup[], store: Store): ShipperQuery => ({
  lastBackup: lastBackupMarker(backups),
  failedRestores: failedRestores(store, cluster.lastStatus?.clusterID ?? ""),
  closedGap: lastClosedGap(backups) ?? 0,
  version: versionToRestore(cluster),
});

/** Reads from the API server, because the caches contain only the Pods of members. */
export async function observeShipper(
  { api, jobs, objects, store }: { api: KubeApi; jobs: Jobs; objects: Objects; store: Store },
  backups: Backup[],
): Promise<ObservedShipper> {
  const cluster = readCluster(objects.cluster);
  const { namespace, name } = cluster;
  const { items } = await api.list({ kind: "Pod", namespace }, { labelSelector: `${LABELS.shipperOf}=${name}` });
  const present = items.filter(({ metadata }) => !metadata.deletionTimestamp);
  const order = isShipped(cluster) && present.length > 0 ? await shipperOrder(jobs, objects) : undefined;
  const observed: ObservedShipper = { pods: [] };
  for (const object of present) {
    const { uid, annotations } = object.metadata;
    const isCurrent = annotations[ANNOTATIONS.source] === order?.podMetadata.annotations[ANNOTATIONS.source];
    const pod: ShipperPod = {
      namespace,
      name: object.metadata.name,
      uid,
      isCurrent,
      isLost: isLost(object),
      hasOtherRecipients: hasOtherRecipients(object, cluster),
    };
    const { report, trouble } =
      isCurrent && !pod.isLost ? await queryShipper(api, object, shipperQuery(cluster, backups, store)) : {};
    observed.pods.push({ ...pod, trouble });
    observed.report ??= report;
  }
  return observed;
}
