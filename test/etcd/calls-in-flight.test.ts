import { once } from "node:events";
import { createServer, type ServerHttp2Session, type ServerHttp2Stream } from "node:http2";
import { expect, test } from "@jest/globals";
import type { MemberClient } from "../../src/etcd/client.js";
import { Links } from "../../src/etcd/links.js";
import { listen } from "../loopback.js";

function succeed(stream: ServerHttp2Stream) {
  stream.respond({ ":status": 200 }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" }));
  stream.end(Buffer.alloc(5));
}

const fail = (stream: ServerHttp2Stream) =>
  stream.respond({ ":status": 200, "grpc-status": "14", "grpc-message": "unavailable" }, { endStream: true });

/** A member that finishes a defragmentation only when the test says so. It treats other calls as `others` says. */
async function busyMember() {
  const server = createServer();
  const closings: Promise<unknown>[] = [];
  const behaviour = { others: fail as (stream: ServerHttp2Stream) => void };
  server.on("session", (session: ServerHttp2Session) => closings.push(new Promise((end) => session.on("close", end))));
  server.on("stream", (stream, headers) => {
    stream.on("error", () => undefined).resume();
    if (headers[":path"]?.endsWith("/Defragment")) server.emit("defragment", stream);
    else behaviour.others(stream);
  });
  const port = await listen(server);
  const endpoints = { busy: { ip: "127.0.0.1", name: "busy", ports: { client: port, peer: port, metrics: port } } };
  const links = new Links();
  await links.probe(endpoints);
  return { server, closings, behaviour, endpoints, links, client: links.clientOf("busy") as MemberClient };
}

type Member = Awaited<ReturnType<typeof busyMember>>;

const DISCONNECTS: [string, (member: Member) => unknown][] = [
  ["a probe that fails", ({ links, endpoints }) => links.probe(endpoints)],
  ["a long pause before the next reconcile", ({ links }) => links.releaseIfIdleFor(60_000)],
  ["a release", ({ client }) => client.release()],
  ["a member that is no longer probed", ({ links }) => links.probe({})],
  ["a changed endpoint", ({ links, endpoints }) => links.probe({ busy: { ...endpoints.busy, password: "new" } })],
  ["closing all links", ({ links }) => links.close()],
];

test.each(DISCONNECTS)("%s lets a call finish that is still connecting, and leaks nothing", async (_, disconnect) => {
  const member = await busyMember();
  const arrival = once(member.server, "defragment");
  const call = member.client.defragment();
  await disconnect(member);
  void arrival.then(([stream]) => succeed(stream));
  await expect(call).resolves.toBeUndefined();
  await Promise.all(member.closings);
});

test.each(DISCONNECTS)("%s lets a call finish that the member works on, and leaks nothing", async (_, disconnect) => {
  const member = await busyMember();
  const call = member.client.defragment();
  const [stream] = await once(member.server, "defragment");
  await disconnect(member);
  succeed(stream);
  await expect(call).resolves.toBeUndefined();
  await Promise.all(member.closings);
});

test("a defragmentation outlasts a probe's deadline, and the next call gets a new connection", async () => {
  const { server, closings, behaviour, client } = await busyMember();
  const call = client.defragment();
  const [stream] = await once(server, "defragment");
  behaviour.others = () => undefined;
  await expect(client.status(50)).rejects.toThrow("no answer in time");
  client.close();

  const next = client.defragment();
  const [nextStream] = await once(server, "defragment");
  expect(nextStream.session).not.toBe(stream.session);
  succeed(stream);
  await call;
  // The end of the old connection leaves the new one open.
  succeed(nextStream);
  await next;
  client.close();
  await Promise.all(closings);
}, 60_000);
