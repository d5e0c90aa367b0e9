/** The Job that copies a survivor's database or restores a backup, and the cluster that starts from the copy. */
import { parseJSON } from "../../src/api/json.js";
import { Lineage } from "../../src/api/lineage.js";
import { ANNOTATIONS } from "../../src/api/names.js";
import { FetchRecord, RestoreRecord } from "../../src/api/restore.js";
import { clockRevision } from "../../src/api/revision-clock.js";
import { minorOf } from "../../src/api/version.js";
import { peerURL } from "../../src/member/facts/address.js";
import type { Job } from "../../src/cluster/facts.js";
import type { StepOf } from "../../src/plan/step.js";
import { NODES, type Stored, type Volume, type World } from "./world.js";

export interface RestoreJob extends Job {
  member: string;
  /** A member's name, or that of a backup. */
  from: string;
}

const BACKUP = { node: "", data: { memberID: "", madeFor: "", index: 1 } };

/** Only a cluster that has no volume yet. */
function restoreAtBootstrap(world: World): string | undefined {
  const { cluster, claims, storedState } = world.stored;
  if (claims.length > 0 || storedState || world.clusterID || cluster.spec.adopt) return undefined;
  const restore = { backupName: "newer", skipHashCheck: false };
  world.setCluster({ spec: { ...cluster.spec, restore }, generation: cluster.generation + 1 });
  return "the spec asks for a backup of a newer minor version";
}

export const requestRestore = (world: World, n: number): string | undefined => {
  const { cluster, restores } = world.stored;
  const { clusterID } = cluster.lastStatus ?? {};
  if (!clusterID) return restoreAtBootstrap(world);
  const source = { backupName: n % 4 ? "good" : "damaged", skipHashCheck: false };
  const name = `restore-${world.uid()}`;
  world.store({
    restores: [...restores, { name, uid: world.uid(), spec: { clusterName: "demo", clusterID, source } }],
  });
  return `${name} asks for the ${source.backupName} backup in place of ${clusterID}`;
};

/** As a person calls one off, or a GitOps tool applies it anew. */
export function deleteRestore(world: World, n: number): string | undefined {
  const [restore, ...others] = world.stored.restores;
  if (!restore) return undefined;
  world.store({ restores: n % 2 ? others : [...others, { ...restore, uid: world.uid(), status: undefined }] });
  return `${restore.name} is deleted${n % 2 ? "" : ", and applied again"}`;
}

type RestoreStep = StepOf<"StartRestoreJob" | "DeleteRestoreJob" | "ReportRestore" | "SetVersion">;

/** Whether the step was taken. It is not if what it was planned on has changed. */
export function takeRestoreStep(world: World, step: RestoreStep, seen: Stored, inputs: string): boolean {
  if (step.kind === "ReportRestore") return reportRestore(world, step, seen);
  if (step.kind === "DeleteRestoreJob") {
    world.restoreJob = undefined;
    return true;
  }
  if (step.kind === "SetVersion") return setVersion(world, step.version, seen);
  const { member, source } = step;
  if (world.restoreJob?.member === member.name) return false;
  const from = source.kind === "Survivor" ? source.member : (source.restore.backupName ?? "");
  const job = { uid: world.uid(), createdAt: world.now, inputs, message: "", hasWorked: false, hasRefused: false };
  const stage = source.kind === "Snapshot" && !member.claim?.fetched ? "Fetch" : "Restore";
  world.restoreJob = { ...job, stage, state: "Waiting", member: member.name, from };
  return true;
}

function setVersion(world: World, version: string, seen: Stored): boolean {
  const { spec, generation } = world.stored.cluster;
  if (seen.cluster.generation !== generation) return false;
  world.require(!world.clusterID, "14: a restore changed the version of a cluster that has run");
  world.setCluster({ spec: { ...spec, version }, generation: generation + 1 });
  return true;
}

/** The records of restores among the annotations that are written to a PVC. */
export function restoreRecordsIn(annotations: Record<string, string | null>): object {
  const records = Object.entries({ restoredBy: RestoreRecord, fetched: FetchRecord, lineage: Lineage }).flatMap(
    ([key, shape]) => {
      const text = annotations[ANNOTATIONS[key as keyof typeof ANNOTATIONS]];
      return text === undefined ? [] : [[key, parseJSON<object>(text ?? undefined, shape)] as const];
    },
  );
  return Object.fromEntries(records);
}

export function reportRestore(world: World, { name, status }: StepOf<"ReportRestore">, seen: Stored): boolean {
  const { restores } = world.stored;
  const restore = restores.find((each) => each.name === name);
  if (!restore || !seen.restores.includes(restore)) return false;
  world.require(
    status.phase !== "Succeeded" || world.restoredBy.has(name),
    "14: a restore succeeded that had not happened",
  );
  world.store({ restores: restores.map((each) => (each === restore ? { ...restore, status } : each)) });
  return true;
}

const JOB_MS = 2000;
const FETCHED = {
  url: "s3://b/k",
  source: { clusterID: "c-backup" },
  hasChanges: false,
  baseRevision: 1,
  revisionOffset: 0,
};

export function runRestoreJob(world: World): void {
  const job = world.restoreJob;
  if (job && !world.claim(job.member)) world.restoreJob = undefined;
  const source: Volume | undefined = ["good", "newer"].includes(job?.from ?? "")
    ? BACKUP
    : world.volumes.get(job?.from ?? "");
  if (job?.state !== "Waiting" || world.now < job.createdAt + JOB_MS || world.deadNodes.has(source?.node ?? "")) return;
  if (world.claim(job.member)?.deleting !== false) return;
  world.require(!world.processes.has(job.from), "6: a database was copied while its member ran");
  const volume: Volume = world.volumes.get(job.member) ?? { node: source?.node || (NODES[0] ?? "") };
  world.volumes.set(job.member, volume);
  world.setClaim(job.member, { phase: "Bound" });
  const end = { endedAt: world.now, hasWorked: true };
  // A damaged backup is fetched like any other, and etcdutl refuses it.
  if (job.stage === "Fetch") {
    const message = JSON.stringify({ ...FETCHED, version: job.from === "newer" ? "3.7.5" : undefined });
    world.restoreJob = { ...job, ...end, state: "Succeeded", message };
    return;
  }
  const isGood = source?.data !== undefined && !source.data.isDamaged && !volume.data;
  const checked = JSON.stringify({ revision: 1, raisedTo: clockRevision(job.createdAt) });
  world.restoreJob = {
    ...job,
    ...end,
    ...(isGood ? { state: "Succeeded", message: checked } : { state: "Failed", message: "etcdutl refused" }),
  };
  if (isGood)
    volume.data = {
      ...source.data,
      isAltered: false,
      isAsleep: false,
      memberID: "",
      madeFor: job.member,
      index: source.data?.index ?? 0,
      isCopy: true,
    };
}

/** From its first start, the copy is the cluster. */
export function bootstrapOnCopy(world: World, name: string, { data }: Volume, version: string): void {
  if (!data?.isCopy) return;
  const restore = world.claim(name)?.restoredBy?.name;
  if (restore) {
    world.require(!world.restoredBy.has(restore), "14: a restore acted twice");
    world.restoredBy.add(restore);
    for (const process of world.processes.values())
      Object.assign(process, {
        isReplaced: true,
        foreign: process.foreign ?? { memberID: process.memberID },
        memberID: "",
      });
  }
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

/** A backup before an upgrade takes some seconds. */
export function runBackups(world: World): void {
  const { backups } = world.stored;
  const due = backups.find(({ status, createdAt }) => !status && world.now >= createdAt + JOB_MS);
  if (!due) return;
  const key = `ns/demo/${world.clusterID}/${due.name}.db`;
  const time = new Date(world.now).toISOString();
  const status = { phase: "Succeeded", message: "", key, startTime: time, completionTime: time } as const;
  world.store({ backups: backups.map((each) => (each === due ? { ...due, status } : each)) });
}
