/** What the operator finds at an address. */
import { sourceMemberAt } from "../source.js";
import type { Process, World } from "../world.js";
import { OTHER_CLUSTER } from "./boot.js";

/** A member that takes the connection. */
export interface Server {
  name: string;
  process: Process;
}

/** A call that gets no answer before its deadline. */
export const HANGS = Symbol("hangs");

/** It throws if the connection is refused. */
export function connect(world: World, host: string): Server | typeof HANGS {
  const pod = world.pods.find(({ uid }) => world.podStates.get(uid)?.ip === host);
  const name = pod?.name ?? sourceMemberAt(world, host) ?? "";
  if (world.hidden.has(name) || world.deadNodes.has(pod?.node ?? "")) return HANGS;
  const process = world.processes.get(name);
  if (!process) throw new Error(`connect ECONNREFUSED ${host}`);
  return { name, process };
}

/** Another cluster's only member answers. One on a neighbour's data finds no place, and shows only its metrics. */
export function servesClients(world: World, { memberID, foreign, volume, blockedUntil = 0 }: Process): boolean {
  if (foreign) return foreign.clusterID === OTHER_CLUSTER;
  return Boolean(world.membership.etcdMember(memberID)?.name) && !volume.data?.isAsleep && world.now >= blockedUntil;
}

export const hasLeader = (world: World, { upSince }: Process): boolean =>
  upSince !== undefined && world.hasQuorum && world.isUp(world.leaderID);
