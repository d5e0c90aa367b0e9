import { expect, test } from "@jest/globals";
import { Spec } from "../../src/api/spec.js";
import { Details } from "../../src/cluster/observe/details.js";
import { readEtcd } from "../../src/cluster/observe/etcd.js";
import { parseExitReason, parseInboundPeers } from "../../src/etcd/log.js";
import * as g from "../given.js";

test.each([
  [false, '{"level":"warn","msg":"slow request","error":"key snap: daily"}'],
  [false, '{"level":"error","msg":"failed to purge","error":"snap: crc mismatch"}'],
  [false, "rotating snap: done"],
  [false, 'invalid value "snap: x" for flag -snapshot-count: parse error'],
  [false, '{"level":"fatal","msg":"discovery failed","error":"open /backup-snap: no such file or directory"}'],
  [false, '{"level":"fatal","msg":"failed to read","error":"wal: input/output error"}'],
  [false, "SIGQUIT: quit\n\ngoroutine 1 [running]:\ngo.etcd.io/bbolt.(*Tx).write()"],
  [true, '{"level":"fatal","msg":"discovery failed","error":"snap: crc mismatch"}'],
  [true, '{"level":"panic","msg":"failed to open database","error":"invalid database"}'],
])("damage is %s for the log %s", (isDamage, log) => expect(parseExitReason(log).isDamage).toBe(isDamage));

const START = '{"level":"info","msg":"starting an etcd server"}';
const SERVED = '{"level":"info","msg":"ready to serve client requests"}';
const FULL = '{"level":"warn","msg":"failed to defragment","error":"no space left on device"}';
const panicIn = (frame: string) => `panic: invalid memory address\n\ngoroutine 9 [running]:\ngo.etcd.io/bbolt.${frame}`;

test.each([
  [true, "at its start", [START, panicIn("(*Tx).page()")]],
  [true, "while it opens the database, in a log without info", [panicIn("Open()")]],
  [false, "after it has served", [START, SERVED, panicIn("(*Tx).page()")]],
  [false, "at an unknown moment", [panicIn("(*Tx).page()")]],
  [false, "in a defragmentation", [panicIn("Open()\nbackend.(*backend).defrag()")]],
  [false, "on a full volume", [START, FULL, panicIn("(*Tx).page()")]],
])("damage is %s for a panic in bbolt %s", (isDamage, _, lines) =>
  expect(parseExitReason(lines.join("\n")).isDamage).toBe(isDamage),
);

const line = (verb: string, peer: string, side = "writer", stream = "stream Message") =>
  JSON.stringify({ msg: `${verb} TCP streaming connection`, [`stream-${side}-type`]: stream, "remote-peer-id": peer });

test.each([
  ["a peer dialled", [line("established", "a0"), line("established", "a1")], ["a0", "a1"]],
  ["the member itself dialled", [line("established", "a0", "reader")], []],
  ["only the stream for entries is there", [line("established", "a0", "writer", "stream MsgApp v2")], []],
  ["the connection was lost", [line("established", "a0"), line("lost", "a0")], []],
  ["it came back", [line("established", "a0"), line("lost", "a0"), line("established", "a0")], ["a0"]],
  ["the line is cut short", [line("established", "a0").slice(0, -1)], []],
  ["a client's key quotes such a line", [JSON.stringify({ msg: "slow", request: line("established", "a0") })], []],
])("in a log where %s", (_, lines, ids) => {
  expect(parseInboundPeers(lines.join("\n"))).toEqual(ids);
});

/** Three voters and a learner. Each call is one pass, and gives what it found for the learner. */
function passesWith(read: () => Promise<string>) {
  const world = new g.World();
  g.all(g.voters(3), g.learner("demo-3"))(world);
  const facts = world.factsAt(g.NOW);
  facts.cluster.spec = Spec.parse({ tls: { mode: "Disabled" } });
  facts.storedState.tls = false;
  const paths: string[] = [];
  const log = (namespace: string, name: string) => (paths.push(`${namespace}/${name}`), read());
  const links: any = { probe: () => Promise.resolve(facts.probes), clientOf: () => undefined };
  const details = new Details({ log } as any, undefined as any);
  const pass = async (clocks = {}) => {
    const { probes } = await readEtcd(facts, { clocks: { "demo-3": clocks } } as any, { secrets: [], links, details });
    return (probes["demo-3"] as any).inboundPeers;
  };
  return { pass, paths, facts };
}

test("only a learner's log is read, and only while that can tell something new", async () => {
  const { pass, paths } = passesWith(() => Promise.resolve(line("established", "a0")));
  expect(await pass()).toEqual(["a0"]);
  await pass({ isReachedByLeader: true });
  await pass({ connectedFor: 60_000 });
  expect(paths).toEqual(["ns/demo-3"]);
});

test("a log that cannot be read fails no pass, and does not hold up the next", async () => {
  const { pass, paths } = passesWith(() => Promise.reject(new Error("the kubelet does not answer")));
  expect([await pass(), await pass()]).toEqual([undefined, undefined]);
  expect(paths).toHaveLength(1);
});

test("a learner's log is not asked for before the kubelet has seen its container start", async () => {
  const { pass, paths, facts } = passesWith(() => Promise.resolve(line("established", "a0")));
  const { container } = facts.pods.find(({ name }) => name === "demo-3")!;
  container.runningSince = undefined;
  expect([await pass(), paths]).toEqual([undefined, []]);
  container.runningSince = g.NOW;
  expect(await pass()).toEqual(["a0"]);
});
