/** The Job that copies a survivor's database, and the cluster that starts from the copy. */
import { minorOf } from "../../src/api/version.js";
import { peerURL } from "../../src/cluster/address.js";
import type { Job } from "../../src/cluster/facts.js";
import { NODES, type Volume, type World } from "./world.js";

export interface RestoreJob extends Job {
  member: string;
  from: string;
}

const JOB_MS = 2000;

export function runRestoreJob(world: World): void {
  const job = world.restoreJob;
  if (job && !world.claim(job.member)) world.restoreJob = undefined;
  const source = world.volumes.get(job?.from ?? "");
  if (job?.state !== "Waiting" || world.now < job.createdAt + JOB_MS || world.deadNodes.has(source?.node ?? "")) return;
  if (world.claim(job.member)?.deleting !== false) return;
  world.require(!world.processes.has(job.from), "6: a database was copied while its member ran");
  const volume: Volume = world.volumes.get(job.member) ?? { node: source?.node ?? NODES[0] ?? "" };
  world.volumes.set(job.member, volume);
  world.setClaim(job.member, { phase: "Bound" });
  const isGood = source?.data !== undefined && !source.data.isDamaged && !volume.data;
  const end = { endedAt: world.now, hasWorked: true };
  world.restoreJob = {
    ...job,
    ...end,
    ...(isGood ? { state: "Succeeded" } : { state: "Failed", message: "etcdutl refused" }),
  };
  if (isGood)
    volume.data = {
      ...source.data,
      isAltered: false,
      memberID: "",
      madeFor: job.member,
      index: source.data?.index ?? 0,
      isCopy: true,
    };
}

/** From its first start, the copy is the cluster. */
export function bootstrapOnCopy(world: World, name: string, { data }: Volume, version: string): void {
  if (!data?.isCopy) return;
  world.membership.etcdMembers = [];
  const memberID = world.membership.enrol(peerURL(world.stored.cluster, name), false);
  Object.assign(data, { clusterID: `c-${name}`, memberID, isCopy: false });
  Object.assign(world, {
    clusterID: `c-${name}`,
    index: data.index,
    clusterMinor: minorOf(version),
    downgrade: undefined,
  });
}

/** Undefined unless a recovery is under way; else whether the data that it needs is still there. */
export function canFinishRecovery(world: World): boolean | undefined {
  const { storedState, claims } = world.stored;
  if (!storedState?.recovery || storedState.clusterID) return undefined;
  const name = claims.find(({ restore, retired }) => restore === "Done" && !retired)?.name ?? storedState.recovery.from;
  const data = world.volumes.get(name)?.data;
  return data !== undefined && !data.isDamaged && world.claim(name)?.deleting === false;
}
