/** Puts a snapshot, or a survivor's database, onto the bootstrap member's volume before its Pod is made. */
import { locationIn, urlOf } from "../api/destination.js";
import { ANNOTATIONS } from "../api/names.js";
import { timeOf } from "../api/time.js";
import type { Job } from "../cluster/facts.js";
import type { Intent, Progress } from "../cluster/intent.js";
import type { Member } from "../cluster/member.js";
import type { Observation } from "../cluster/observation.js";
import { restoreInputsOf, restoreSourceOf, type RestoreSource } from "../cluster/restore-source.js";
import type { Revision } from "../cluster/revision.js";
import { best, bootstrapMemberOf } from "../cluster/roster.js";
import type { SafeStep } from "../cluster/step.js";

declare module "../cluster/step.js" {
  interface SafeSteps {
    StartRestoreJob: { member: Member; source: RestoreSource; revision: Revision };
    DeleteRestoreJob: { member: Member };
  }
}

/** Once etcdutl has refused, another try takes a new volume, and will hardly go better. */
const RETRY_MS = { usual: 30_000, refused: 600_000 };

export function describe(source: RestoreSource): string {
  if (source.kind === "Survivor") return `the database of ${source.member}`;
  const { backupName, pointInTime } = source.restore;
  const location = locationIn(source.restore);
  const place = backupName ? `the backup ${backupName}` : location && urlOf(location.destination, location.key);
  if (!pointInTime) return place ?? "";
  const moment = pointInTime.time ?? (pointInTime.latest ? "the latest revision" : `revision ${pointInTime.revision}`);
  return place ? `${moment} from ${place}` : moment;
}

/** The one member that can have a Job: a staged one, or else that of a cluster which is being bootstrapped. */
export const restoredMemberOf = ({ staged, members }: Observation): Member | undefined =>
  best(staged, ({ claim, ordinal = 0 }) => [!claim?.deleting, ordinal]) ??
  members.find(({ claim }) => claim?.restore && !claim.clusterID && !claim.retired);

const hold = (member: Member, progress: Progress, step?: SafeStep): Intent => ({
  kind: "Hold",
  member,
  progress,
  step,
});
export const deleteJob = (member: Member): SafeStep => ({ kind: "DeleteRestoreJob", member, needsLiveRead: true });

/** etcdutl needs an empty folder, so a volume that it may have written to is given up. Nothing has ever run on it. */
const abandon = (member: Member, { hasWorked }: Job, progress: Progress): Intent =>
  hasWorked ? { kind: "Discard", member, progress } : hold(member, progress, deleteJob(member));

/** A file that is being copied must not be written to. */
function hindranceOf({ retired }: Observation, source: RestoreSource): string | undefined {
  if (source.kind !== "Survivor") return undefined;
  const { claim, pod } = retired.find(({ name }) => name === source.member) ?? {};
  if (!claim || claim.deleting)
    return `The claim ${source.member} is gone: name another member in the recover annotation.`;
  return pod && `Waiting for the Pod ${source.member} to end on ${pod.node?.name ?? "its node"}.`;
}

/** A survivor's copy does not depend on the spec, and may soon be the only one. */
function isOutOfDate(observed: Observation, job: Job): boolean {
  const isCopying =
    restoreSourceOf(observed)?.kind === "Survivor" && (job.state === "Running" || job.state === "Succeeded");
  return !isCopying && job.inputs !== restoreInputsOf(observed);
}

function follow(observed: Observation, member: Member, job: Job, progress: Progress): Intent {
  if (isOutOfDate(observed, job)) return abandon(member, job, progress);
  if (job.state === "Succeeded") {
    const events = [{ reason: "Restored", message: progress.message.replace("Restoring", "Restored") } as const];
    return hold(member, progress, {
      kind: "RecordMember",
      member,
      annotations: { [ANNOTATIONS.restore]: "Done" },
      events,
    });
  }
  if (job.state === "Running" || job.state === "Waiting")
    return hold(member, { ...progress, message: `${progress.message} ${job.message}`.trim() });
  const due = job.state === "Failed" ? (job.endedAt ?? 0) + RETRY_MS[job.hasRefused ? "refused" : "usual"] : Infinity;
  const next = due < Infinity ? `It is tried again at ${timeOf(due)}, or when the spec changes.` : "It waits for that.";
  const message = `${progress.message} That failed: ${job.message}. No empty cluster is started. ${next}`;
  const failed: Progress = { ...progress, reason: "RestoreFailed", message };
  return observed.now >= due ? abandon(member, job, failed) : hold(member, failed);
}

/** Holds the bootstrap member back until its volume has the data. */
export function planRestore(observed: Observation): Intent | undefined {
  const member = bootstrapMemberOf(observed);
  const source = restoreSourceOf(observed);
  const { restoreJob: job, update } = observed;
  if (!member) return undefined;
  const message = `Restoring ${source ? describe(source) : "a snapshot"} onto the volume of ${member.name}.`;
  const progress: Progress = { topic: "Join", reason: "Restoring", member: member.name, message };
  // A Job's Pod holds on to the claims that it has used.
  if (!source || member.claim?.restore !== "Pending" || member.claim.deleting)
    return job && hold(member, progress, deleteJob(member));
  if (job) return follow(observed, member, job, progress);
  const hindrance = hindranceOf(observed, source);
  if (hindrance || !update) return hold(member, { ...progress, message: `${message} ${hindrance}` });
  const step = { kind: "StartRestoreJob", member, source, revision: update } as const;
  return hold(member, progress, { ...step, needsLiveRead: true, refusedAs: "RestoreFailed" });
}

export function deleteJobFirst(observed: Observation): SafeStep | undefined {
  const member = observed.restoreJob && restoredMemberOf(observed);
  return member && deleteJob(member);
}
