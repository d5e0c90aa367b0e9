import { validEntries } from "../api/checks.js";
import { ANNOTATIONS, LABELS } from "../api/names.js";
import type { Pod } from "../model/facts.js";
import { isSealed, livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isCanary, isOut, votersOf } from "../model/roster.js";
import type { MetadataPatch, Step } from "../model/step.js";
import { minorityOf } from "../model/audit.js";
import { ownIDOf } from "../model/identity.js";

type Values = Record<string, string | null>;
type Current = Partial<Pick<Pod, "labels" | "annotations">>;

/** The labels by which quorate finds its Pods. A user's label of the same name gives way. */
const IDENTITY = ["app.kubernetes.io/instance", LABELS.managedBy];

const SEAL_MS = 3000;
/** Longer than it takes the operator to ask a member that has just started. */
const VERIFY_MS = 10_000;

function userValues(cluster: Observation, member: Member, kind: keyof MetadataPatch): Record<string, string> {
  const { podTemplate, rollout } = cluster.cluster.spec;
  const canary = isCanary(cluster, member) ? validEntries(kind, rollout.canary.metadata) : {};
  const values = Object.entries({ ...validEntries(kind, podTemplate?.metadata), ...canary });
  return Object.fromEntries(values.filter(([key]) => !IDENTITY.includes(key)));
}

export function roleOf({ isLeader, isVoter }: Member): "leader" | "follower" | "learner" {
  if (!isVoter) return "learner";
  return isLeader ? "leader" : "follower";
}

/**
 * The kubelet takes up a changed annotation at its next look, a second or two later, and acknowledges nothing.
 * Until then a founder that restarted on an emptied volume would found again, so it gets neither clients nor a second
 * voter yet.
 */
export function isFreshFounder(cluster: Observation, { pod }: Member): boolean {
  const sealedAt = Date.parse(pod?.annotations[ANNOTATIONS.sealedAt] ?? "");
  return votersOf(cluster).length === 1 && !pod?.labels[LABELS.serving] && cluster.now - sealedAt < SEAL_MS;
}

/** The member ID that answers at its Pod's address. */
const shownIDOf = ({ probe }: Member): string | undefined =>
  (probe?.kind === "Answer" ? probe : probe?.process)?.memberID;

/** A container that starts again may find other data on its volume, so it gets no clients until it shows that it is itself. */
function isUnverified({ now }: Observation, member: Member): boolean {
  if (member.answer) return false;
  const [shown, since] = [shownIDOf(member), member.pod?.container.runningSince];
  if (member.foreignData !== undefined || since === undefined) return true;
  return shown === undefined ? now - since < VERIFY_MS : shown !== ownIDOf(member);
}

/** An operator that cannot see the members must not keep the clients away from a ready voter for good. */
function isReadyUnseen({ pod, answer }: Member): boolean {
  return !answer && pod?.ready === true && ["leader", "follower"].includes(pod.labels[LABELS.role] ?? "");
}

/** Only a quorum can say who is what. Until a member is sealed it gets no role, and so no clients. */
function roleLabels(cluster: Observation, member: Member, drains?: string): Values {
  if (!isSealed(livePod(member))) return {};
  const mustNotServe =
    isUnverified(cluster, member) || minorityOf(cluster).includes(member.name) || isFreshFounder(cluster, member);
  if (!cluster.leaderID || !member.entry) {
    if (mustNotServe) return { [LABELS.serving]: null };
    return isReadyUnseen(member) ? { [LABELS.serving]: "true" } : {};
  }
  const serves = !mustNotServe && member.isVoter && !member.clocks.isDead && member.name !== drains;
  return { [LABELS.role]: roleOf(member), [LABELS.serving]: serves ? "true" : null };
}

function changes(wanted: Values, current: Record<string, string> = {}): Values {
  return Object.fromEntries(Object.entries(wanted).filter(([key, value]) => (current[key] ?? null) !== value));
}

/** What must change for a Pod to have the member's labels and annotations. */
export function metadataPatch(cluster: Observation, member: Member, current: Current, drains?: string): MetadataPatch {
  const { podTemplate, rollout } = cluster.cluster.spec;
  const isPlain = !podTemplate?.metadata && !rollout.canary.metadata && !current.annotations?.[ANNOTATIONS.userKeys];
  if (isPlain) return { labels: changes(roleLabels(cluster, member, drains), current.labels), annotations: {} };
  const [labels, annotations] = [userValues(cluster, member, "labels"), userValues(cluster, member, "annotations")];
  const [oldLabels = "", oldAnnotations = ""] = current.annotations?.[ANNOTATIONS.userKeys]?.split(";") ?? [];
  const without = (keys: string): Values => Object.fromEntries(keys.split(",").map((key) => [key, null]));
  const keys = [labels, annotations].map((values) => Object.keys(values).sort().join(",")).join(";");
  return {
    labels: changes({ ...without(oldLabels), ...labels, ...roleLabels(cluster, member, drains) }, current.labels),
    annotations: changes(
      { ...without(oldAnnotations), ...annotations, [ANNOTATIONS.userKeys]: keys === ";" ? null : keys },
      current.annotations,
    ),
  };
}

export const outOfServices = (member: Member): Step[] =>
  member.pod?.labels[LABELS.serving]
    ? [{ kind: "LabelPod", member, metadata: { labels: { [LABELS.serving]: null }, annotations: {} } }]
    : [];

/** The old leader loses its label before the new one gets it. A Pod left by `--cascade=orphan` is adopted. */
export function labelChores(cluster: Observation, drains?: string): Step[] {
  const members = cluster.members.toSorted((a, b) => Number(a.isLeader) - Number(b.isLeader));
  return members.flatMap((member): Step[] => {
    const pod = livePod(member);
    if (!pod || isOut(cluster, member)) return [];
    const metadata = metadataPatch(cluster, member, pod, drains);
    const isRight = pod.hasOwner && Object.keys({ ...metadata.labels, ...metadata.annotations }).length === 0;
    return isRight ? [] : [{ kind: "LabelPod", member, metadata }];
  });
}
