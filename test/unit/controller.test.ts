import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach, expect, test } from "@jest/globals";
import { KubeApi } from "../../src/kube/api.js";
import { Election } from "../../src/kube/election.js";
import { KubeError } from "../../src/kube/errors.js";
import { Informer } from "../../src/kube/informer.js";
import { KubeObject } from "../../src/kube/kinds.js";
import { WorkQueue } from "../../src/kube/queue.js";
import { Transport } from "../../src/kube/transport.js";
import { ledgerOf } from "../../src/observe/cluster.js";
import { until } from "../lab/until.js";

const soon = (what: string, look) => until(what, look, { seconds: 20, everyMs: 5 });
const endings: (() => unknown)[] = [];
afterEach(() => endings.splice(0).forEach((end) => end()));

function signal() {
  const stop = new AbortController();
  endings.push(() => stop.abort());
  return stop;
}

test("the queue merges duplicates, runs one pass per key, and lets no slow key hold up another", async () => {
  const [started, finishers]: [string[], (() => void)[]] = [[], []];
  const work = (key: string) =>
    new Promise<undefined>((done) => (started.push(key), finishers.push(() => done(undefined))));
  const queue = new WorkQueue({ concurrency: 2, work, onError: () => undefined });
  queue.open();
  for (const key of ["slow", "slow", "slow", "a", "b"]) queue.add(key);
  await soon("two run", () => started.length === 2);
  finishers[1]?.();
  await soon("the third runs", () => started.length === 3);
  finishers[0]?.();
  await soon("the slow one runs again", () => started.length === 4);
  expect(started).toEqual(["slow", "a", "b", "slow"]);
});

test("an urgent key does not wait for passes that hang, and the others do", async () => {
  const started: string[] = [];
  const work = (key: string) => new Promise<undefined>(() => started.push(key));
  const queue = new WorkQueue({ concurrency: 2, work, onError: () => undefined });
  queue.open();
  for (const key of ["hung", "hung too", "ordinary"]) queue.add(key);
  queue.add("urgent", true);
  await soon("three run", () => started.length >= 3);
  expect([started, queue.depth]).toEqual([["hung", "hung too", "urgent"], 1]);
});

test("a pass that fails is tried again", async () => {
  const errors: unknown[] = [];
  const queue = new WorkQueue({
    concurrency: 1,
    work: () => Promise.reject(new Error("no")),
    onError: (key) => errors.push(key),
  });
  endings.push(() => queue.close());
  queue.add("a");
  queue.open();
  await soon("it has failed twice", () => errors.length >= 2);
  expect(errors.slice(0, 2)).toEqual(["a", "a"]);
});

test("an informer outlives errors and expired watches, and our own write never brings a deleted object back", async () => {
  const pod = (name: string, resourceVersion: string) => ({ metadata: { name, uid: name, resourceVersion } });
  const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;
  const replies = [
    (response) => response.writeHead(500).end("busy"),
    (response) =>
      response.end(JSON.stringify({ metadata: { resourceVersion: "5" }, items: [pod("a", "1"), pod("b", "2")] })),
    (response) => response.write(line("ADDED", pod("c", "6")), () => response.destroy()),
    (response) => response.write(line("ERROR", { code: 410, message: "too old" })),
    (response) =>
      response.end(JSON.stringify({ metadata: { resourceVersion: "20" }, items: [pod("b", "2"), pod("d", "12")] })),
  ];
  const server = createServer((_, response) => replies.shift()?.(response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  endings.push(() => server.close().closeAllConnections());
  const login = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, namespace: "", sign() {} };
  const quiet = { onChange: () => undefined, onError: () => undefined };
  const informer = new Informer(new KubeApi(new Transport(login)), {
    place: { kind: "Pod" },
    labelSelector: "",
    groupOf: () => "all",
    ...quiet,
  });
  const names = () =>
    informer
      .group("all")
      .map(({ metadata }) => metadata.name)
      .join();

  await informer.start(signal().signal);
  await soon("it has listed again", () => names() === "b,d");
  informer.offer(KubeObject.parse(pod("c", "6")));
  informer.offer(KubeObject.parse(pod("e", "100")));
  expect(names()).toBe("b,d,e");
});

test("one operator leads, stops before its Lease ends when cut off, and hands over when it ends", async () => {
  let lease: any;
  let isCutOff = false;
  const write = async (version: string | undefined, spec: object) => {
    if (version !== lease?.metadata.resourceVersion) throw new KubeError(409, "Conflict", "");
    return (lease = {
      metadata: { resourceVersion: String(Number(version ?? 0) + 1) },
      spec: { ...lease?.spec, ...spec },
    });
  };
  const elect = (identity: string) => {
    const get = async () => (identity === "a" && isCutOff ? Promise.reject(new Error("away")) : lease);
    const api: any = {
      get,
      create: (_, { spec }) => write(undefined, spec),
      merge: (_, { metadata, spec }) => write(metadata.resourceVersion, spec),
    };
    const [election, stop] = [
      new Election(api, { namespace: "ns", identity, leaseMs: 600, onError: () => undefined }),
      signal(),
    ];
    const ended = election.run(stop.signal);
    return { election, end: () => (stop.abort(), ended) };
  };
  const a = elect("a");
  await soon("a leads", () => a.election.isLeading);
  isCutOff = true;
  const b = elect("b");
  await soon("b leads", () => b.election.isLeading);
  expect(a.election.isLeading).toBe(false);
  await b.end();
  expect(lease.spec.holderIdentity).toBe("");
});

test("a ledger of format 1 opens, and one of a later format is never acted on", () => {
  const stored = {
    ...{
      format: 1,
      namespace: "ns",
      tls: true,
      clusterID: "c1",
      next: 5,
      good: "demo-1",
      downgrade: 5,
      replacing: "demo-2",
      acted: { retry: "1" },
    },
    failedJoin: {
      member: "demo-4",
      revision: "demo-2",
      attempts: 2,
      reason: "PeerUnreachable",
      words: "w",
      at: 1,
      inputs: "i",
    },
    rollout: {
      state: "Error",
      revision: "demo-2",
      from: "3.5.6",
      to: "3.5.7",
      failure: "f",
      approved: { member: "demo-3", at: 2 },
      canary: { member: "demo-3", podUID: "u", restarts: 0, since: 1, passedAt: 2 },
    },
  };
  const open = (ledger: object) =>
    ledgerOf(KubeObject.parse({ metadata: { name: "demo-state" }, data: { "ledger.json": JSON.stringify(ledger) } }));
  expect(open(stored)).toEqual({ ledger: stored });
  expect(open({ ...stored, format: 2 })).toEqual({
    ledgerProblem: expect.stringContaining("is not a ledger of format 1"),
  });
});
