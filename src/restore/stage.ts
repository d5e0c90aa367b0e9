/** How each EtcdRestore stands. That is worked out anew in every pass, from the claim that it has made. */
import { Checked } from "../api/agent-task.js";
import { parseJSON } from "../api/json.js";
import { ANNOTATIONS, LABELS } from "../api/names.js";
import type { RestoreSpec, RestoreStatus } from "../api/restore.js";
import type { Job } from "../cluster/facts.js";
import { livePod } from "../cluster/member-facts.js";
import type { Member } from "../cluster/member.js";
import type { Observation } from "../cluster/observation.js";
import { refusalOf } from "../cluster/refusals.js";
import { stillServing } from "../cluster/retired.js";
import type { Revision } from "../cluster/revision.js";
import { nextNameOf } from "../cluster/roster.js";
import { adoptionOf } from "../cluster/source.js";
import { keyOf, type SafeStep } from "../cluster/step.js";
import { deleteJob, describe } from "./plan.js";
import { revisionToRecoverOn } from "./recovery.js";

export interface ObservedRestore {
  name: string;
  uid: string;
  spec: RestoreSpec;
  status?: RestoreStatus;
  /** Why its snapshot cannot be found. */
  lack?: { problem: string; isComing?: boolean };
}

declare module "../cluster/observation.js" {
  interface Observation {
    /** The EtcdRestores that have not ended, the oldest first. Undefined while they cannot be watched. */
    restores?: ObservedRestore[];
  }
}

/** How a restore stands, and what is to be done for it. */
export interface Stage extends Omit<RestoreStatus, "completionTime"> {
  step?: SafeStep;
  /** The claim that is ready to take the cluster's place. */
  ready?: Member;
}

/** How long a Job's Pod may take to start, and how long Kubernetes may refuse an object. */
const START_MS = 300_000;
const REFUSED_MS = 10_000;

const pending = (message: string): Stage => ({ phase: "Pending", message });
const running = (message: string, step?: SafeStep): Stage => ({ phase: "Running", message, step });
const failed = (cause: string): Stage => ({ phase: "Failed", message: `Nothing has changed, because ${cause}.` });

const revisionFor = (observed: Observation): Revision | undefined =>
  observed.revisions[revisionToRecoverOn(observed) ?? ""];

/** Only members below it can be retired, and it must run what the cluster runs. */
export const isUsable = (observed: Observation, { uid }: ObservedRestore, { claim, ordinal = 0 }: Member): boolean =>
  claim?.restoredBy?.uid === uid &&
  !claim.deleting &&
  !claim.foreignData &&
  claim.revision === revisionFor(observed)?.name &&
  observed.members.every((member) => (member.ordinal ?? -1) < ordinal);

function followJob({ now }: Observation, member: Member, job: Job, doing: string): Stage {
  if (job.state === "Running" || (job.state === "Waiting" && now - job.createdAt <= START_MS))
    return running(`${doing} ${job.message}`);
  const checked = job.state === "Succeeded" && parseJSON(job.message, Checked);
  if (!checked) return failed(`the restore onto ${member.name} failed: ${job.message || "its Pod did not start"}`);
  const annotations = {
    [ANNOTATIONS.restore]: "Done",
    [ANNOTATIONS.restoredBy]: JSON.stringify({ ...member.claim?.restoredBy, ...checked }),
  };
  return running(doing, { kind: "RecordMember", member, annotations });
}

function nextStepOf(
  observed: Observation,
  { name, uid, spec }: ObservedRestore,
  revision: Revision,
  member?: Member,
): SafeStep {
  const source = { kind: "Snapshot", restore: spec.source } as const;
  if (member) return { kind: "StartRestoreJob", member, source, revision, needsLiveRead: true };
  const restoredBy = { name, uid, clusterID: spec.clusterID };
  return {
    kind: "CreateClaim",
    name: nextNameOf(observed),
    revision,
    isRestored: true,
    restoredBy,
  };
}

function prepare(observed: Observation, restore: ObservedRestore, revision: Revision): Stage {
  const { restoreJob: job } = observed;
  const { spec, lack } = restore;
  // A claim that is being deleted can last for as long as a dead node does.
  const member = observed.staged.find(({ claim }) => !claim?.deleting);
  const doing = `Restoring ${describe({ kind: "Snapshot", restore: spec.source })} onto a new volume. The members are not touched until that is checked.`;
  if (member) {
    if (!isUsable(observed, restore, member))
      return running(`Deleting the claim ${member.name} of an earlier attempt.`);
    if (member.claim?.restore === "Done")
      return job ? running(doing, deleteJob(member)) : { ...running(doing), ready: member };
    if (job) return followJob(observed, member, job, doing);
  }
  if (lack) return lack.isComing ? pending(`It waits, because ${lack.problem}.`) : failed(lack.problem);
  const step = nextStepOf(observed, restore, revision, member);
  const refusal = refusalOf(observed, step);
  return refusal && observed.now - refusal.since > REFUSED_MS
    ? failed(`Kubernetes refused ${keyOf(step)}: ${refusal.message}`)
    : running(doing, step);
}

/** The cluster is given up, and there is no way but forward. */
function afterSwitch(observed: Observation, member: Member): Stage {
  const revision = member.claim?.restoredBy?.revision;
  const old = stillServing(observed).map(({ name, pod }) => `${name} on ${pod?.node?.name}`);
  const serves = (each: Member): boolean =>
    each.isHealthy && livePod(each)?.ready === true && LABELS.serving in (each.pod?.labels ?? {});
  if (observed.members.some(serves)) {
    const message = `Cluster ${observed.clusterID} serves the data of revision ${revision}. The old claims are kept until you delete them.`;
    return { phase: "Succeeded", message, revision };
  }
  if (old.length > 0)
    return { ...running(`No client is served until the old members have stopped: ${old.join(", ")}.`), revision };
  const obstacle = observed.replicas === 0 ? "This waits until replicas is above 0." : member.clocks.cause?.message;
  return { ...running(`Starting ${member.name} on the restored data. ${obstacle ?? ""}`), revision };
}

function objectionTo(observed: Observation, { spec }: ObservedRestore): Stage | undefined {
  const { cluster, clusterID, conflict } = observed;
  if (cluster.deleting) return failed(`${cluster.name} is being deleted`);
  if (conflict) return pending(`It waits, because quorate changes nothing in ${cluster.name}: ${conflict.message}.`);
  if (!clusterID) return failed(`${cluster.name} is being bootstrapped, and has no cluster ID`);
  if (spec.clusterID !== clusterID)
    return failed(
      `spec.clusterID is ${spec.clusterID}, and ${cluster.name} is cluster ${clusterID}. Each restore and recovery changes that ID`,
    );
  if (adoptionOf(observed)) return failed("an adoption is under way, and the source's members would go on serving");
  return observed.spec.paused ? pending(`It waits, because ${cluster.name} is paused.`) : undefined;
}

function stageOf(observed: Observation, restore: ObservedRestore): Stage {
  // By its name and not its UID, so that a copy which Git applies again is known to be done.
  const isOwn = ({ claim }: Member): boolean =>
    claim?.restoredBy?.name === restore.name && claim.restoredBy.clusterID === restore.spec.clusterID;
  const restored = observed.members.find(isOwn);
  if (restored) return afterSwitch(observed, restored);
  if (restore.status?.revision !== undefined)
    return {
      phase: "Failed",
      message: "The restored volume is gone, and the old members are stopped. See the cluster's status.",
    };
  const objection = objectionTo(observed, restore);
  if (objection) return objection;
  const first = observed.restores?.find(({ spec }) => spec.clusterID === observed.clusterID);
  if (first !== restore) return pending(`It waits for ${first?.name}, and fails if that one succeeds.`);
  const revision = revisionFor(observed);
  return revision
    ? prepare(observed, restore, revision)
    : pending("It waits for the cluster's spec to pass its checks.");
}

export const stagesOf = (observed: Observation): [ObservedRestore, Stage][] =>
  (observed.restores ?? []).map((restore) => [restore, stageOf(observed, restore)]);
