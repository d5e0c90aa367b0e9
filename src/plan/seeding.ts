/** Puts a snapshot, or a survivor's database, onto the founder's volume before its Pod is made. */
import { joinKey, locationOf } from "../api/errand.js";
import { ANNOTATIONS } from "../api/names.js";
import type { Job } from "../model/facts.js";
import type { Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { seedInputsOf, seedOf, type Seed } from "../model/seed.js";
import type { Step } from "../model/step.js";
import { timeOf, type Activity, type Course } from "./course.js";

/** Once etcdutl has refused, another try takes a new volume, and will hardly go better. */
const RETRY_MS = { usual: 30_000, refused: 600_000 };

function sourceOf(seed: Seed): string {
  if (seed.kind === "Survivor") return `the database of ${seed.member}`;
  const { backupName, s3, volume } = seed.restore;
  if (backupName) return `the backup ${backupName}`;
  return locationOf({ s3: s3 && { ...s3, prefix: "" }, volume }, joinKey(s3?.key ?? volume?.path ?? ""));
}

/** etcdutl needs an empty folder, so a volume that it may have written to is given up. Nothing has ever run on it. */
const abandon = (member: Member, { hasWorked }: Job): Step => ({
  kind: hasWorked ? "DeleteClaim" : "DeleteSeedJob",
  member,
});

/** A file that is being copied must not be written to. */
function hindranceOf({ retired }: Observation, seed: Seed): string | undefined {
  if (seed.kind !== "Survivor") return undefined;
  const { claim, pod } = retired.find(({ name }) => name === seed.member) ?? {};
  if (!claim || claim.deleting)
    return `The claim ${seed.member} is gone: name another member in the recover annotation.`;
  return pod && `Waiting for the Pod ${seed.member} to end on ${pod.node?.name ?? "its node"}.`;
}

/** A survivor's copy does not depend on the spec, and may soon be the only one. */
function isOutOfDate(cluster: Observation, job: Job): boolean {
  const isCopying = seedOf(cluster)?.kind === "Survivor" && (job.state === "Running" || job.state === "Succeeded");
  return !isCopying && job.inputs !== seedInputsOf(cluster);
}

function follow(cluster: Observation, member: Member, job: Job, activity: Activity): Course {
  if (isOutOfDate(cluster, job)) return { activity, step: abandon(member, job) };
  if (job.state === "Succeeded") {
    const notices = [{ reason: "Restored", message: activity.message.replace("Restoring", "Restored") } as const];
    return { activity, step: { kind: "RecordMember", member, annotations: { [ANNOTATIONS.seed]: "Done" }, notices } };
  }
  if (job.state === "Running" || job.state === "Waiting")
    return { activity: { ...activity, message: `${activity.message} ${job.words}`.trim() } };
  const due = job.state === "Failed" ? (job.endedAt ?? 0) + RETRY_MS[job.hasRefused ? "refused" : "usual"] : Infinity;
  const next = due < Infinity ? `It is tried again at ${timeOf(due)}, or when the spec changes.` : "It waits for that.";
  const message = `${activity.message} That failed: ${job.words}. No empty cluster is started. ${next}`;
  return {
    activity: { ...activity, reason: "RestoreFailed", message },
    step: cluster.now >= due ? abandon(member, job) : undefined,
  };
}

/** Undefined once the founder may start. */
export function planSeeding(cluster: Observation, member: Member): Course | undefined {
  const [seed, { seedJob: job, target }, { claim }] = [seedOf(cluster), cluster, member];
  const message = `Restoring ${seed ? sourceOf(seed) : "a snapshot"} onto the volume of ${member.name}.`;
  const activity: Activity = { topic: "Join", reason: "Restoring", member: member.name, message };
  // A Job's Pod holds on to the claims that it has used.
  if (!seed || claim?.seed !== "Pending" || claim.deleting)
    return job && { activity, step: { kind: "DeleteSeedJob", member } };
  if (job) return follow(cluster, member, job, activity);
  const hindrance = hindranceOf(cluster, seed);
  if (hindrance || !target) return { activity: { ...activity, message: `${message} ${hindrance}` } };
  return { activity, step: { kind: "StartSeedJob", member, seed, revision: target } };
}
