import { once } from "node:events";
import { constants, createServer, type ServerHttp2Stream } from "node:http2";
import type { AddressInfo } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { afterEach, expect, test } from "@jest/globals";
import { Channel, IDLE_MS } from "../../src/etcd/channel.js";

const endings: (() => unknown)[] = [];
afterEach(() => endings.splice(0).forEach((end) => end()));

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
  for await (const reply of channel.stream("Maintenance/Snapshot", {}, ms)) pieces.push(String((reply as any).blob));
  return pieces;
}

test("messages arrive whole, however they were cut up", async () => {
  const bytes = Buffer.concat([piece("one"), piece(""), piece("three")]);
  const singly = [...bytes].map((byte) => Buffer.from([byte]));
  const { channel } = await channelTo(answer([bytes], GOOD), answer(singly, GOOD));
  expect([await snapshotFrom(channel), await snapshotFrom(channel)]).toEqual(Array(2).fill(["one", "", "three"]));
});

test.each([
  ["ends without a status", answer([piece("one")]), /the connection was closed/],
  ["ends inside a message", answer([piece("one").subarray(0, 7)], GOOD), /cut short/],
  ["is reset", (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR), /INTERNAL_ERROR/],
  ["loses its connection", (stream) => stream.session.destroy(), /closed|ECONNRESET|cancel/],
  ["is not gRPC", (stream) => stream.respond({ ":status": 404 }, { endStream: true }), /^HTTP 404$/],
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

test("a channel that is released lets its call finish, hangs up, and dials again for the next", async () => {
  const { channel, server } = await channelTo(answer([piece("one")], GOOD), answer([piece("two")], GOOD));
  const [dialled, reply] = [once(server, "session"), snapshotFrom(channel)];
  channel.release();
  const [session] = await dialled;
  const hungUp = new Promise((resolve) => session.on("error", () => undefined).on("close", resolve));
  expect(await reply).toEqual(["one"]);
  // Timers fire in the order in which they are due, so this comes before the usual hang-up.
  expect(await Promise.race([hungUp, pause(IDLE_MS - 1000, "still open", { ref: false })])).toBeUndefined();
  expect(await snapshotFrom(channel)).toEqual(["two"]);
});
