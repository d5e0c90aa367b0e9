import { createServer } from "node:http";
import { createServer as createHTTP2Server } from "node:http2";
import { createServer as createTCPServer } from "node:net";
import { expect, test } from "@jest/globals";
import { Bucket } from "../../src/agent/bucket.js";
import { descriptionOf } from "../../src/agent/catalog.js";
import { fetchSnapshot } from "../../src/agent/fetch.js";
import { Channel } from "../../src/etcd/channel.js";
import { readPeerHash, readReport, readVersions } from "../../src/etcd/http.js";
import { shownBy } from "../../src/etcd/shown.js";
import type { KubeApi } from "../../src/kube/api.js";
import { Informer } from "../../src/kube/informer.js";
import { until } from "../lab/until.js";
import { apiOf, endings, flood, listen } from "../loopback.js";

const soon = (what: string, look) => until(what, look, { seconds: 20, everyMs: 5 });
const memberAt = (port: number) => ({ ip: "127.0.0.1", name: "m", ports: { client: port, peer: port, metrics: port } });
const POD = { kind: "Pod", namespace: "ns", name: "a" } as const;
const pod = (name: string, more = {}) => ({ metadata: { name, uid: name, resourceVersion: "7" }, ...more });
const page = (items: object[], next = "") =>
  JSON.stringify({ metadata: { resourceVersion: "5", continue: next }, items });
const event = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;
const queryOf = (request) => new URL(request.url, "http://127.0.0.1").searchParams;

function inform(api: KubeApi) {
  const [errors, stop]: [string[], AbortController] = [[], new AbortController()];
  const informer = new Informer(api, {
    place: { kind: "Pod" },
    labelSelector: "",
    groupOf: () => "all",
    onChange: () => undefined,
    onError: (error: any) => errors.push(error.message),
  });
  endings.unshift(() => stop.abort());
  void informer.start(stop.signal);
  return { informer, errors };
}

test.each([
  ["metrics page", readReport],
  ["version", readVersions],
  ["hash", (member) => readPeerHash(member, 1)],
])("a member's huge %s is refused, and not read to its end", async (_, read) => {
  let taken: Promise<number> | undefined;
  const port = await listen(createServer((_, response) => void (taken = flood(response))));
  await expect(read(memberAt(port))).rejects.toThrow(/larger than the limit of 8 MiB/);
  expect(await taken).toBeLessThan(150);
});

test.each([
  ["announces a huge message", Buffer.from([0, 9, 0, 0, 0]), /150994944 bytes is larger than the limit of 4 MiB/],
  ["answers one call again and again", Buffer.alloc(50), /answered more than once/],
])("a member that %s is refused without waiting for the rest", async (_, bytes, words) => {
  const server = createHTTP2Server().on("stream", (stream) => {
    stream.on("error", () => undefined).respond({ ":status": 200 });
    stream.write(bytes);
  });
  const channel = new Channel(memberAt(await listen(server)));
  endings.unshift(() => channel.close());
  await expect(channel.call("Maintenance/Status", {}, 10_000)).rejects.toThrow(words);
});

test("a handshake that drips for ever is given up", async () => {
  const server = createTCPServer((socket) => {
    socket.on("error", () => undefined).write(Buffer.from([22, 3, 3, 0x3f, 0]));
    const drip = setInterval(() => socket.write("x"), 100);
    endings.push(() => clearInterval(drip));
  });
  const port = await listen(server);
  expect(await shownBy(memberAt(port), port)).toBeUndefined();
}, 20_000);

test.each([
  [200, { message: expect.stringMatching(/pods\/a is larger than the limit of 32 MiB/) }],
  [500, { code: 500, message: "HTTP 500: its body is larger than the limit of 1 MiB" }],
])("a huge reply of the API server with status %d is refused, and not read to its end", async (code, error) => {
  let taken: Promise<number> | undefined;
  const api = await apiOf((_, response) => void (taken = flood(response.writeHead(code))));
  await expect(api.get(POD)).rejects.toMatchObject(error);
  expect(await taken).toBeLessThan(150);
});

test.each([
  ["empty", [], 2100, /more than the limit of 2000 pages/],
  ["full", [pod("a", { data: "x".repeat(16 * 2 ** 20) })], 20, /larger than the limit of 256 MiB/],
])("a list of too many %s pages is refused", async (_, items, pages, words) => {
  const api = await apiOf((_, response) => response.end(page(items, --pages > 0 ? String(pages) : "")));
  await expect(api.list({ kind: "Pod" }).then(() => "listed")).rejects.toThrow(words);
});

test("objects that are too large for one page are listed in smaller ones", async () => {
  const api = await apiOf((request, response) => {
    if (Number(queryOf(request).get("limit")) > 100) void flood(response);
    else response.end(queryOf(request).get("continue") ? page([pod("b")]) : page([pod("a")], "more"));
  });
  expect((await api.list({ kind: "Pod" })).items.map(({ metadata }) => metadata.name)).toEqual(["a", "b"]);
});

test("a watch event that never ends is refused, and a list gets past it", async () => {
  const replies = [(it) => it.end(page([])), flood, (it) => it.end(page([pod("after")]))];
  const { informer, errors } = inform(await apiOf((_, response) => void replies.shift()?.(response)));
  await soon("it has failed", () => errors.length > 0);
  expect(errors[0]).toMatch(/an event in the watch of \/api\/v1\/pods is larger than the limit of 16 MiB/);
  await soon("it has listed again", () => informer.all().length === 1);
});

test("a watch may bring more than the limit in all, and may cut its events anywhere", async () => {
  const names = Array.from({ length: 20 }, (_, n) => `pod-${n}`);
  const data = "é".repeat(2 ** 19);
  const api = await apiOf((request, response) => {
    if (queryOf(request).has("watch"))
      response.write(names.map((name) => event("ADDED", pod(name, { data }))).join(""));
    else response.end(page([]));
  });
  const { informer, errors } = inform(api);
  await soon("all have come", () => informer.all().length === names.length);
  expect([errors, informer.all().every((object) => object.data === data)]).toEqual([[], true]);
});

// The pauses below are only ever held to a least length, which a slow machine cannot break.
test.each([
  ["with nothing", ""],
  ["after a bookmark", event("BOOKMARK", { metadata: { resourceVersion: "9" } })],
  ["with 410", event("ERROR", { code: 410, message: "too old" })],
])("a watch that the server keeps closing %s is opened after ever longer pauses", async (_, body) => {
  const times: number[] = [];
  const api = await apiOf((request, response) => {
    if (queryOf(request).has("watch")) times.push(performance.now());
    response.end(queryOf(request).has("watch") ? body : page([]));
  });
  inform(api);
  await soon("it has watched five times", () => times.length >= 5);
  expect(times[4]! - times[0]!).toBeGreaterThan(1400);
});

/** An API server that refuses so many calls, and notes when each came. */
async function busy(refusals: number, code: number, retryAfter: string) {
  const times: number[] = [];
  const api = await apiOf((request, response) => {
    if (queryOf(request).has("limit")) response.end(page([]));
    else if (times.push(performance.now()) <= refusals)
      response.writeHead(code, { "Retry-After": retryAfter }).end("busy");
    else response.end(JSON.stringify(pod("a")));
  });
  return { api, times };
}

test.each([429, 503])("a read that gets %d is sent again after its Retry-After", async (code) => {
  const { api, times } = await busy(1, code, "1");
  expect(await api.get(POD)).toMatchObject(pod("a"));
  expect(times[1]! - times[0]!).toBeGreaterThan(950);
});

test("a read that is always refused fails after three tries", async () => {
  const { api, times } = await busy(Infinity, 429, "0");
  await expect(api.get(POD)).rejects.toMatchObject({ code: 429 });
  expect(times).toHaveLength(3);
});

test.each(["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])(
  "Retry-After: %s holds back that call alone, for a minute",
  async (header) => {
    const { api, times } = await busy(1, 429, header);
    await expect(api.get(POD)).rejects.toMatchObject({ code: 429, retryAfterMs: 60_000 });
    await expect(api.get(POD)).rejects.toMatchObject({ code: 429 });
    expect(times).toHaveLength(1);
    expect(await api.get({ ...POD, name: "other" })).toBeDefined();
  },
);

test("a write is never sent again by itself, and its caller cannot send it before its Retry-After", async () => {
  const { api, times } = await busy(1, 429, "1");
  await expect(api.merge(POD, {})).rejects.toMatchObject({ code: 429 });
  expect(times).toHaveLength(1);
  await soon("it is taken", () => api.merge(POD, {}));
  expect(times[1]! - times[0]!).toBeGreaterThan(950);
});

test("a watch waits out its Retry-After", async () => {
  const { api, times } = await busy(Infinity, 429, "1");
  inform(api);
  await soon("it has asked again", () => times.length >= 2);
  expect(times[1]! - times[0]!).toBeGreaterThan(950);
});

test("a huge file in the place of a snapshot's description is none, and is not read to its end", async () => {
  let taken = 0;
  async function* read() {
    for (; taken < 150; taken++) yield Buffer.alloc(2 ** 20, " ");
  }
  expect(await descriptionOf({ read: async () => read() } as any, "20300101T000000Z.db")).toBeUndefined();
  expect(taken).toBe(1);
});

async function bucketOf(answer) {
  // With these, the SDK looks for credentials nowhere else.
  const before = process.env;
  process.env = { AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b", AWS_EC2_METADATA_DISABLED: "true" };
  endings.push(() => (process.env = before));
  const endpoint = `http://127.0.0.1:${await listen(createServer(answer))}`;
  return new Bucket({ bucket: "b", region: "r", endpoint, forcePathStyle: true, prefix: "" });
}

test.each([200, 403])("a store's huge reply with status %d is refused", async (code) => {
  const bucket = await bucketOf((_, response) => void flood(response.writeHead(code)));
  await expect(bucket.list("folder")).rejects.toThrow(/^the store's reply is larger than the limit of 8 MiB/);
});

test("a restore from a folder whose listing does not end says so", async () => {
  let pages = 0;
  const bucket = await bucketOf((_, response) => {
    const next = ++pages < 1100 ? `<NextContinuationToken>${pages}</NextContinuationToken>` : "";
    response.end(`<ListBucketResult>${next}</ListBucketResult>`);
  });
  const errand: any = { key: "", destination: { s3: { bucket: "b" } } };
  await expect(fetchSnapshot(errand, bucket, "")).rejects.toThrow(/limit of 100000 files or 1000 pages/);
});

test("a file in a store is read whole, whatever its size", async () => {
  const bucket = await bucketOf((_, response) => void flood(response));
  let size = 0;
  for await (const chunk of (await bucket.read("large.db")) ?? []) size += chunk.length;
  expect(size).toBe(150 * 2 ** 20);
});
