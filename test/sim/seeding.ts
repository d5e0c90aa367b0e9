/** The Job that copies a survivor's database, and the cluster that starts from the copy. */
import { peerURL } from "../../src/model/address.js";
import type { Job } from "../../src/model/facts.js";
import { minorOf } from "../../src/model/version.js";
import { NODES, type Volume, type World } from "./world.js";

export interface SeedJob extends Job {
  member: string;
  from: string;
}

const JOB_MS = 2000;

export function runSeedJob(world: World): void {
  const job = world.seedJob;
  if (job && !world.claim(job.member)) world.seedJob = undefined;
  const source = world.volumes.get(job?.from ?? "");
  if (job?.state !== "Waiting" || world.now < job.createdAt + JOB_MS || world.deadNodes.has(source?.node ?? "")) return;
  if (world.claim(job.member)?.deleting !== false) return;
  world.require(!world.processes.has(job.from), "6: a database was copied while its member ran");
  const volume: Volume = world.volumes.get(job.member) ?? { node: source?.node ?? NODES[0] ?? "" };
  world.volumes.set(job.member, volume);
  world.setClaim(job.member, { phase: "Bound" });
  const isGood = source?.data !== undefined && !source.data.isDamaged && !volume.data;
  const end = { endedAt: world.now, hasWorked: true };
  world.seedJob = {
    ...job,
    ...end,
    ...(isGood ? { state: "Succeeded" } : { state: "Failed", words: "etcdutl refused" }),
  };
  if (isGood)
    volume.data = {
      ...source.data,
      isAltered: false,
      memberID: "",
      madeFor: job.member,
      index: source.data?.index ?? 0,
      isSeed: true,
    };
}

/** From its first start, the copy is the cluster. */
export function foundOnSeed(world: World, name: string, { data }: Volume, version: string): void {
  if (!data?.isSeed) return;
  world.membership.entries = [];
  const memberID = world.membership.enrol(peerURL(world.stored.cluster, name), false);
  Object.assign(data, { clusterID: `c-${name}`, memberID, isSeed: false });
  Object.assign(world, {
    clusterID: `c-${name}`,
    index: data.index,
    clusterMinor: minorOf(version),
    downgrade: undefined,
  });
}

/** Undefined unless a recovery is under way; else whether the data that it needs is still there. */
export function canFinishRecovery(world: World): boolean | undefined {
  const { ledger, claims } = world.stored;
  if (!ledger?.recovery || ledger.clusterID) return undefined;
  const name = claims.find(({ seed, retired }) => seed === "Done" && !retired)?.name ?? ledger.recovery.from;
  const data = world.volumes.get(name)?.data;
  return data !== undefined && !data.isDamaged && world.claim(name)?.deleting === false;
}
