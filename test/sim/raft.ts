/** The running cluster: who is connected, who leads, what is written, and what each member would answer. */
import { LABELS } from "../../src/api/names.js";
import type { Facts, Probe } from "../../src/model/facts.js";
import { minorOf } from "../../src/model/version.js";
import { viewOf } from "../../src/model/view.js";
import { endProcess, OTHER_CLUSTER } from "./kubelet.js";
import type { Process, Stored, World } from "./world.js";
import type { Audit } from "../../src/model/audit.js";
import type { Observation } from "../../src/model/observation.js";

/** A new member is this far behind, and takes some seconds to catch up. */
const CATCH_UP_PER_MS = 0.25;
/** Nearly the default quota. */
export const BLOAT = 1.9 * 2 ** 30;

function connect(world: World): void {
  for (const [name, process] of world.processes) {
    const isReachable =
      !process.foreign &&
      !world.stored.unlabelled.includes(`Pod/${name}`) &&
      !world.cutOff.has(name) &&
      world.stored.services.includes(name);
    process.upSince = isReachable ? (process.upSince ?? world.now) : undefined;
    if (isReachable && !world.membership.entry(process.memberID)) endProcess(world, name, "it was removed");
  }
}

function decideVersion(world: World): void {
  const minors = world.membership.entries.map(({ id }) =>
    world.isUp(id) ? minorOf(world.processOf(id)?.version ?? "") : -1,
  );
  if (minors.every((minor) => minor === world.downgrade)) world.downgrade = undefined;
  world.clusterMinor = world.downgrade ?? Math.max(world.clusterMinor, Math.min(...minors));
}

export function runRaft(world: World, elapsed: number): void {
  connect(world);
  if (!world.hasQuorum) return void (world.leaderID = undefined);
  const up = [...world.processes].filter(([, { upSince }]) => upSince !== undefined);
  const voters = up.filter(([, { memberID }]) => world.membership.entry(memberID)?.isLearner === false);
  if (!voters.some(([, { memberID }]) => memberID === world.leaderID)) world.leaderID = voters[0]?.[1].memberID;
  if (world.alarms.size === 0 && voters.some(([name]) => world.pod(name)?.labels[LABELS.serving])) world.index++;
  for (const [name, { memberID, volume }] of up) {
    if (!volume.data) continue;
    volume.data.index = Math.min(world.index, volume.data.index + 1 + elapsed * CATCH_UP_PER_MS);
    if (world.membership.entry(memberID)?.name === "") world.membership.change(memberID, { name });
  }
  decideVersion(world);
}

function answerOf(world: World, { memberID, version, volume, upSince }: Process): Probe {
  const isVoter = world.membership.entry(memberID)?.isLearner === false;
  const isLed = upSince !== undefined && world.hasQuorum && world.isUp(world.leaderID);
  return {
    kind: "Answer",
    clusterID: world.clusterID ?? "",
    memberID,
    leaderID: isLed ? world.leaderID : undefined,
    term: 2,
    appliedIndex: 5000 + Math.floor(volume.data?.index ?? 0),
    revision: 1 + Math.floor(volume.data?.index ?? 0),
    version,
    dbSize: 20480 + (volume.data?.isBloated ? BLOAT : world.history),
    dbSizeInUse: 20480 + world.history,
    alarms: [...world.alarms].map((alarm) => ({ memberID: "a0", alarm })),
    isLinearizable: isLed && isVoter,
    entries: isVoter ? world.membership.entries : undefined,
    storageMinor: world.clusterMinor,
    // Every other member's log cannot be read.
    dialledBy: isLed && parseInt(memberID, 16) % 2 === 0 ? [world.leaderID ?? ""] : undefined,
  };
}

/** Another cluster's only member answers. One on a neighbour's data finds no place, and shows only its metrics. */
function foreignProbeOf(world: World, name: string, process: Process): Probe | undefined {
  if (!process.foreign) return undefined;
  const { clusterID = "", memberID } = process.foreign;
  const signs = { process: { memberID, startedAt: process.startedAt } };
  if (clusterID !== OTHER_CLUSTER) return { kind: "Silence", words: "no answer in time", ...signs };
  const entries = [{ id: memberID, name, peerURLs: ["https://other-0.ns.svc:2380"], isLearner: false }];
  const own = { clusterID, memberID, leaderID: memberID, isLinearizable: true, entries, alarms: [] };
  return { ...answerOf(world, process), ...own, ...signs };
}

/** The comparison of hashes, at once and always right. */
export function auditOf(world: World, { members }: Observation): Audit {
  const names = members.filter(({ isHealthy, answer }) => isHealthy && answer).map(({ name }) => name);
  const altered = names.filter((name) => world.volumes.get(name)?.data?.isAltered);
  const groups = [names.filter((name) => !altered.includes(name)), ...altered.map((name) => [name])];
  return { revision: world.index, groups: groups.filter(({ length }) => length > 0), isCurrent: true };
}

/** What the operator would read, with these objects in its caches. etcd is always asked live. */
export function factsOf(world: World, stored: Stored): Facts {
  const probes: Facts["probes"] = {};
  for (const { name, uid, node } of stored.pods) {
    const process = world.pod(name)?.uid === uid && !world.hidden.has(name) ? world.processes.get(name) : undefined;
    const hasPublished = process && world.membership.entry(process.memberID)?.name;
    const signs = process && { process: { memberID: process.memberID, startedAt: process.startedAt } };
    const own = hasPublished
      ? answerOf(world, process)
      : { kind: "Silence" as const, words: "no answer in time", ...signs };
    if (node) probes[name] = (process && foreignProbeOf(world, name, process)) ?? own;
  }
  const founder = stored.claims.find(({ seed, clusterID, retired }) => seed && !clusterID && !retired);
  const seedJob = founder && world.seedJob?.member === founder.name ? world.seedJob : undefined;
  const { cluster, ledger, revisions, claims, pods } = stored;
  const facts: Facts = {
    now: world.now,
    cluster,
    ledger,
    revisions,
    claims,
    pods,
    probes,
    seedJob,
    hasOrphans: stored.hasOrphans,
    leaderReport: undefined,
  };
  const witness = probes[viewOf(facts).witness ?? ""];
  if (witness?.kind !== "Answer") return facts;
  const { memberID } = witness;
  const active = world.membership.entries.map(({ id }) => id).filter((id) => id !== memberID && world.isUp(id));
  const receivedBytes = Object.fromEntries(active.map((id) => [id, world.now]));
  const leaderReport = {
    memberID,
    isLeader: memberID === world.leaderID,
    active,
    receivedBytes,
    clusterMinor: world.clusterMinor,
  };
  return Object.assign(facts, { leaderReport });
}
