/** One clock for a cluster of quorate's and for a StatefulSet: it stops when the new members have taken a write. */
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { Channel } from "../../src/etcd/channel.js";
import type { Endpoint } from "../../src/etcd/endpoint.js";
import { until } from "../lab/until.js";
import { timed } from "./table.js";

/** etcd refuses a change for 5 s after a member has connected. That is no part of the next piece of work. */
export const SETTLE_MS = 6000;

export interface Side {
  pods: any[];
  /** A member, or without one the clients' Service. */
  endpoint(member?: string): Promise<Endpoint>;
}

/** Costs far less than a gRPC client, which matters while a Pod waits for half a minute. */
async function checkPortIsOpen({ ip, ports }: Endpoint) {
  const socket = connect(ports.client, ip);
  await once(socket, "connect", { signal: AbortSignal.timeout(1000) }).finally(() => socket.destroy());
}

/** Whether the member takes a write, which no learner does, before it is no longer of interest. */
async function takesWrite(side: Side, member: string, isOfInterest: () => boolean) {
  let endpoint: Endpoint | undefined;
  let channel: Channel | undefined;
  try {
    for (; isOfInterest(); await pause(50)) {
      try {
        endpoint ??= await side.endpoint(member);
        await checkPortIsOpen(endpoint);
        await (channel ??= new Channel(endpoint)).call("KV/Put", { key: Buffer.from("bench") }, 1000);
        return true;
      } catch (error: any) {
        // A gRPC channel that was refused would back off.
        if (!error.message.includes("learner")) channel?.close();
      }
    }
    return false;
  } finally {
    channel?.close();
  }
}

/** Waits until that many Pods, none of which is among `old`, have each taken a write. */
export async function serving(side: Side, count: number, old: any[] = []) {
  const known = new Set(old.map(({ metadata }) => metadata.uid));
  const seen = { writes: 0, isOver: false };
  const look = () => {
    for (const { metadata, status } of side.pods) {
      if (!status.podIP || known.has(metadata.uid)) continue;
      known.add(metadata.uid);
      const isOfInterest = () => !seen.isOver && side.pods.some((pod) => pod.metadata.uid === metadata.uid);
      void takesWrite(side, metadata.name, isOfInterest).then((hasTaken) => (seen.writes += Number(hasTaken)));
    }
    return seen.writes >= count;
  };
  await until(`${count} new Pods have taken a write`, look, { everyMs: 20 }).finally(() => (seen.isOver = true));
}

/** The seconds from the start of the work until that many new Pods have each taken a write. */
export const timeUntilServing = (side: Side, count: number, work: () => Promise<unknown>) =>
  timed(() => Promise.all([serving(side, count, side.pods), work()]));
