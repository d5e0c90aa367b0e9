import { once } from "node:events";
import { constants, createServer, type ServerHttp2Stream } from "node:http2";
import type { AddressInfo } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { getSubchannelPool } from "@grpc/grpc-js/build/src/subchannel-pool.js";
import { expect, test } from "@jest/globals";
import { Channel } from "../../src/etcd/channel.js";
import { endings } from "../loopback.js";

/** A SnapshotResponse, framed. Its third field holds the bytes. */
const piece = (text: string) => Buffer.from([0, 0, 0, 0, text.length + 2, 0x1a, text.length, ...Buffer.from(text)]);

const answer = (body: Buffer[], trailers?: Record<string, string>) => (stream: ServerHttp2Stream) => {
  stream.respond({ ":status": 200 }, { waitForTrailers: trailers !== undefined });
  stream.on("wantTrailers", () => stream.sendTrailers(trailers ?? {}));
  for (const chunk of body) stream.write(chunk);
  stream.end();
};
const GOOD = { "grpc-status": "0" };

/** A member that meets each call with the next of these. */
async function channelTo(...replies: ((stream: ServerHttp2Stream) => unknown)[]) {
  const server = createServer().listen(0, "127.0.0.1");
  server.on("stream", (stream) => replies.shift()?.(stream.on("error", () => undefined).resume()));
  await once(server, "listening");
  const ports = { client: (server.address() as AddressInfo).port, peer: 0, metrics: 0 };
  const channel = new Channel({ ip: "127.0.0.1", name: "member", ports });
  endings.push(() => [channel.close(), server.close()]);
  return { channel, server };
}

async function snapshotFrom(channel: Channel, ms?: number) {
  const pieces: string[] = [];
  for await (const reply of channel.stream("Maintenance/Snapshot", {}, ms ? AbortSignal.timeout(ms) : undefined))
    pieces.push(String((reply as any).blob));
  return pieces;
}

test.each([
  ["ends without a status", answer([piece("one")]), /without gRPC status|RST_STREAM/],
  ["is reset", (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR), /RST_STREAM/],
  ["is refused", answer([], { "grpc-status": "9", "grpc-message": "100%25 wrong" }), /^100% wrong$/],
])("a call that %s fails, and the next one works", async (_, reply, message) => {
  const { channel } = await channelTo(reply, answer([piece("two")], GOOD));
  await expect(snapshotFrom(channel)).rejects.toThrow(message);
  expect(await snapshotFrom(channel)).toEqual(["two"]);
});

test("a member that hangs is given up on, and one that is not there is named", async () => {
  const { channel, server } = await channelTo();
  await expect(snapshotFrom(channel, 50)).rejects.toThrow(/^no answer in time$/);
  channel.close();
  server.close();
  await expect(snapshotFrom(channel)).rejects.toThrow(/ECONNREFUSED 127.0.0.1/);
});

test("a call is never sent twice, not even when its token is refused", async () => {
  const refusal = answer([], { "grpc-status": "16", "grpc-message": "etcdserver: invalid auth token" });
  const { channel } = await channelTo(refusal, answer([Buffer.alloc(5)], GOOD));
  await expect(channel.call("Cluster/MemberAdd", {}, 60_000)).rejects.toMatchObject({ kind: "Refused" });
});

test("a channel that is released lets its call finish, and dials again for the next", async () => {
  const { channel, server } = await channelTo(answer([piece("one")], GOOD), answer([piece("two")], GOOD));
  let sessions = 0;
  server.on("session", (session) => (sessions++, endings.push(() => session.destroy())));
  const reply = snapshotFrom(channel);
  channel.release();
  expect(await reply).toEqual(["one"]);
  // Timers fire in the order in which they are due, so the channel has hung up after this one.
  await pause(1);
  expect([await snapshotFrom(channel), sessions]).toEqual([["two"], 2]);
});

test("all of etcd's services share one connection, of which gRPC's global pool keeps no trace", async () => {
  const methods = ["Maintenance/Status", "Cluster/MemberList", "KV/Range"] as const;
  const { channel, server } = await channelTo(...methods.map(() => answer([Buffer.alloc(5)], GOOD)));
  let sessions = 0;
  server.on("session", () => sessions++);
  await Promise.all(methods.map((method) => channel.call(method, {}, 60_000)));
  channel.close();
  expect([sessions, Object.keys((getSubchannelPool(true) as any).pool)]).toEqual([1, []]);
});
