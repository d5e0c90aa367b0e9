/** etcd's gRPC methods. A refusal is thrown, in etcd's own words. */
import { minorVersion } from "../../../src/api/version.js";
import type { EtcdMember } from "../../../src/etcd/answers.js";
import { endProcess } from "../kubernetes/kubelet.js";
import type { Process, World } from "../world.js";
import { AUTH_METHODS } from "./accounts.js";
import { HANGS, hasLeader, knownMembers, type Server } from "./addresses.js";
import { isWriting, Keys, type RangeRequest, type TxnRequest } from "./keys.js";
import { NOT_FOR_LEARNERS } from "./membership.js";
import { elect } from "./raft.js";

/** Nearly the default quota. */
export const BLOAT = 1.9 * 2 ** 30;
const EMPTY_DATABASE = 20_480;

/** The fields of the requests that the model reads. */
export interface Request extends RangeRequest, TxnRequest {
  ID?: string;
  targetID?: string;
  peerURLs?: string[];
  isLearner?: boolean;
  linearizable?: boolean;
  serializable?: boolean;
  revision?: number;
  action?: string;
  alarm?: string;
  version?: string;
  name?: string;
  role?: string;
}

export type Method = (world: World, request: Request, server: Server) => unknown;

const decimal = (hex = "0"): string => String(parseInt(hex, 16));
export const hex = (id = "0"): string => Number(id).toString(16);

function refuse(message: string | undefined): undefined {
  if (message) throw new Error(message);
}

const revisionAt = ({ volume }: Process): number => 1 + Math.floor(volume.data?.index ?? 0);

const isLearner = (world: World, process: Process): boolean =>
  knownMembers(world, process).some(({ id, isLearner }) => isLearner && id === process.memberID);

function status(world: World, _: Request, { process }: Server): object {
  const { foreign, volume } = process;
  const memberID = foreign?.memberID ?? process.memberID;
  // A learner never campaigns, so it goes on naming a leader that it has lost.
  const lostLeader = isLearner(world, process) ? volume.data?.applied?.leaderID : undefined;
  const leaderID = hasLeader(world, process) ? world.etcd.leaderID : (foreign?.memberID ?? lostLeader);
  return {
    header: {
      cluster_id: decimal(foreign?.clusterID ?? world.clusterID),
      member_id: decimal(memberID),
      revision: revisionAt(process),
    },
    version: process.version,
    dbSize: EMPTY_DATABASE + world.etcd.keyBytes + (volume.data?.isBloated ? BLOAT : world.etcd.history),
    dbSizeInUse: EMPTY_DATABASE + world.etcd.keyBytes + world.etcd.history,
    leader: decimal(leaderID),
    raftTerm: world.etcd.term,
    raftAppliedIndex: 5000 + revisionAt(process),
    errors: foreign
      ? []
      : [...world.alarms].map((alarm) => `memberID:${decimal(world.etcd.alarmRaiser ?? "a0")} alarm:${alarm}`),
  };
}

const listed = ({ id, name, peerURLs, clientURLs = [], isLearner }: EtcdMember): object => ({
  ID: decimal(id),
  name,
  peerURLs,
  clientURLs,
  isLearner,
});

function memberList(world: World, { linearizable }: Request, { name, process }: Server): unknown {
  if (process.foreign) {
    const own = { id: process.foreign.memberID, name, peerURLs: ["https://other-0.ns.svc:2380"], isLearner: false };
    return { members: [listed(own)] };
  }
  if (isLearner(world, process)) refuse(NOT_FOR_LEARNERS);
  return linearizable && !hasLeader(world, process) ? HANGS : { members: knownMembers(world, process).map(listed) };
}

function range(world: World, request: Request, { process }: Server): unknown {
  if ((request.key?.length ?? 0) > 2 ** 20) refuse("message larger than max");
  if (!request.range_end || process.foreign) return { kvs: [] };
  if (request.serializable) return new Keys(process.volume.data?.applied?.entries).range(request);
  if (isLearner(world, process)) refuse(NOT_FOR_LEARNERS);
  return hasLeader(world, process) ? world.etcd.keys.range(request) : HANGS;
}

function txn({ etcd }: World, request: Request): object {
  const keys = etcd.keys.after(request, etcd.index + 2, etcd.alarms);
  if (!keys) return { succeeded: false };
  for (const { id } of etcd.membership.etcdMembers) {
    const data = etcd.isUp(id) ? etcd.processOf(id)?.volume.data : undefined;
    if (data) data.index++;
  }
  Object.assign(etcd, { keys, index: etcd.index + 1 });
  return { succeeded: true };
}

export function hashKV({ process }: Server, revision = 0): object {
  const hash = process.volume.data?.isAltered ? parseInt(process.memberID, 16) : 1;
  return { header: { revision: revision || revisionAt(process) }, hash, compact_revision: 0 };
}

function defragment(world: World, _: Request, { name, process }: Server): void {
  const { data } = process.volume;
  if (!data?.isCrowded) return void delete data?.isBloated;
  data.isCrowded = false;
  endProcess(world, name);
  refuse("no space left on device");
}

/** Listing the alarms goes through the log, which wakes a member that has caught up by a snapshot. */
function alarm(world: World, { action, alarm = "" }: Request): void {
  if (action === "Deactivate") world.alarms.delete(alarm.toUpperCase());
  else
    for (const { processes } of world.etcd.worlds)
      for (const { volume } of processes.values()) delete volume.data?.isAsleep;
  world.speed.sync();
}

function downgrade(world: World, { action, version = "" }: Request): void {
  if (action === "Cancel") {
    if (world.etcd.downgrade === undefined) refuse("etcdserver: no inflight downgrade job");
    world.etcd.downgrade = undefined;
    return;
  }
  if (world.etcd.clusterMinor !== minorVersion(version) + 1) refuse("etcdserver: invalid downgrade target version");
  world.etcd.downgrade = world.etcd.clusterMinor = minorVersion(version);
}

/** A member answers these from what it has. */
const READS: Record<string, Method | undefined> = {
  "Maintenance/Status": status,
  "Cluster/MemberList": memberList,
  "Maintenance/Hash": () => ({}),
  "Maintenance/HashKV": (_, { revision }, server) => hashKV(server, revision),
  "KV/Range": range,
  "KV/Txn": () => refuse("etcdserver: too many operations in txn request"),
};

/** These need a quorum. */
const CHANGES: Record<string, Method | undefined> = {
  "Cluster/MemberAdd": ({ membership }, { peerURLs = [], isLearner = false }, { process }) =>
    refuse(membership.add(peerURLs.join(), isLearner, process.maxLearners)),
  "Cluster/MemberPromote": ({ membership }, { ID }) => refuse(membership.promote(hex(ID))),
  "Cluster/MemberUpdate": ({ membership }, { ID, peerURLs = [] }) =>
    refuse(membership.update(hex(ID), peerURLs.join())),
  "Cluster/MemberRemove": ({ membership }, { ID }) => refuse(membership.remove(hex(ID))),
  "Maintenance/MoveLeader": (world, { targetID }) => elect(world, hex(targetID)),
  "Maintenance/Defragment": defragment,
  "Maintenance/Alarm": alarm,
  "Maintenance/Downgrade": downgrade,
  "KV/Compact": (world) => void (world.etcd.history = 0),
  "KV/Txn": txn,
  ...AUTH_METHODS,
};

/** One of the two is set, unless the model lacks the method. */
export function findMethod(name: string, request: Request): { read?: Method; change?: Method } {
  const read = isWriting(request) ? undefined : READS[name];
  return read ? { read } : { change: CHANGES[name] };
}

export function refuseAtLearner({ world, process }: Server): void {
  if (isLearner(world, process)) refuse(NOT_FOR_LEARNERS);
}
