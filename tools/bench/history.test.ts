/** The plugin's commands that read a history, against what a person would type instead. */
import { randomBytes } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { Readable } from "node:stream";
import { expect } from "@jest/globals";
import { segmentKey } from "../../src/agent/history/segment-name.js";
import { pack } from "../../src/agent/packing.js";
import { bucketFor, shipped } from "../../test/e2e/support/backups.js";
import { pluginIn } from "../../test/e2e/support/plugin.js";
import { shippingTo } from "../../test/e2e/support/shipping.js";
import { run } from "../lab/shell.js";
import { benchmark } from "./benchmark.js";
import { inTurn, printTable, ROUNDS, timed, versus } from "./table.js";
import { encodeRevision, encodeSegment } from "../../test/segments.js";

const SIZES = { "1,000": 1000, "1,000,000": 1e6 };
/** That many of these revisions fill a segment. */
const SEGMENT_REVISIONS = 16_000;
/** One key in a hundred has it. Its length is a multiple of three, so grep can look for it in base64. */
const PREFIX = "/registry/pods/ns-07/";
const JQ = `jq -r '.revision as $r | .time as $t | .changes[]? | [$r, $t, (.key | @base64d)] | @tsv'`;

/** Writing a million revisions through etcd would take minutes, so the segments are made as the shipper makes them. */
async function* makeSegments(folder: string, from: number, until: number) {
  for (let first = from; first <= until; first += SEGMENT_REVISIONS) {
    const [last, time] = [Math.min(first + SEGMENT_REVISIONS - 1, until), Date.now()];
    const count = last - first + 1;
    const lines = Array.from({ length: count }, (_, i) => {
      const key = Buffer.from(`/registry/pods/ns-${String((first + i) % 100).padStart(2, "0")}/pod-${i}`);
      const changes = [{ key, value: Buffer.from(randomBytes(50).toString("hex")) }];
      return encodeRevision({ revision: first + i, time: time - Math.floor((count - 1 - i) / 4), leases: {}, changes });
    });
    const content = encodeSegment({ clusterID: basename(folder), first, last }, lines);
    const key = segmentKey(folder, { first, last, time, keys: count, bytes: content.length }, ".gz");
    yield { key, time, file: await buffer(Readable.from((await pack([content], key)).content)) };
  }
}

const countChanges = (text: string) => text.match(/^\d/gm)?.length;

benchmark("history: the commands that read a history", async (s) => {
  const cluster = await s.handle();
  const [bucket, plugin] = [await bucketFor(cluster), pluginIn(s.namespace)];
  await cluster.apply({ replicas: 1, backup: shippingTo(bucket.s3) });
  const { clusterID } = await cluster.ready();
  await shipped(cluster);
  const copies = await mkdtemp(join(tmpdir(), "quorate-history-"));
  s.finally(() => rm(copies, { recursive: true }));
  const shell = (pipeline: string) => run(["sh", "-c", `zcat *.gz | ${pipeline}`], { cwd: copies });
  const preview = (flag: string) => plugin(["restore", "demo", flag], "no\n").catch(String);
  const window = () => cluster.kubectl(["get", "etcd", "demo", "-o", "jsonpath={.status.backup}"]);

  const rows: string[][] = [];
  const compare = async (row: string[], rounds: number, ours: () => Promise<unknown>, theirs: typeof ours) => {
    const sides = { quorate: () => timed(ours), instead: () => timed(theirs) };
    const { quorate, instead } = await inTurn(row.slice(0, 2).join(" of "), sides, rounds);
    rows.push([...row, ...versus(quorate, instead, 2)]);
  };
  let made = 0;
  for (const [size, count] of Object.entries(SIZES)) {
    let time = "";
    for await (const segment of makeSegments(`${s.namespace}/demo/${clusterID}`, made + 2, count + 1)) {
      await Promise.all([
        bucket.put(segment.key, segment.file),
        writeFile(join(copies, basename(segment.key)), segment.file),
      ]);
      time = new Date(segment.time).toISOString();
    }
    made = count;
    const rounds = count > 1e5 ? 1 : ROUNDS;
    const lists = (changes: number, command: () => Promise<string>) => async () =>
      expect(countChanges(await command())).toBe(changes);
    await compare(
      ["`history`", size, "`zcat`, `jq`"],
      rounds,
      lists(count, () => plugin(["history", "demo"])),
      lists(count, () => shell(JQ)),
    );
    await compare(
      ["`history --prefix`", size, "`zcat`, `grep`, `jq`"],
      rounds,
      lists(count / 100, () => plugin(["history", "demo", `--prefix=${PREFIX}`])),
      lists(count / 100, () => shell(`grep -F '"key":"${btoa(PREFIX)}' | ${JQ}`)),
    );
    for (const [flag, value] of Object.entries({ revision: count, time })) {
      const asks = async () => expect(await preview(`--${flag}=${value}`)).toMatch(/which demo has now\.\nThe members/);
      await compare([`\`restore --${flag}\`, until it asks`, size, "`kubectl get etcd`"], ROUNDS, asks, window);
    }
    await compare(
      ["`backups`", size, "`kubectl get etcdbackups`"],
      ROUNDS,
      async () => expect(await plugin(["backups", "demo"])).toContain("can be restored"),
      () => cluster.kubectl(["get", "etcdbackups"]),
    );
  }
  printTable([["command", "revisions", "instead", "quorate, s", "instead, s", "ratio"], ...rows]);
});
