import { rm } from "node:fs/promises";
import { expect } from "@jest/globals";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { rolledOut } from "../../test/e2e/support/rollouts.js";
import type { Scenario } from "../../test/e2e/support/scenario.js";
import { benchmark } from "./benchmark.js";
import { underClients } from "./clients.js";
import { countKeys, fill, LARGE_OPTIONS } from "./fill.js";
import { timeUntilServing, type Side } from "./side.js";
import { StatefulSet } from "./statefulset.js";
import { inTurn, printTable, timed, versus } from "./table.js";

const VERSION = "3.7.5";

async function expectUpgraded(side: Side, keys: number) {
  expect(side.pods.map(({ spec }) => spec.containers[0].image.split(":v")[1])).toEqual(Array(3).fill(VERSION));
  for (const { metadata } of side.pods) expect(await countKeys(side, metadata.name)).toBe(keys);
}

/** The lab keeps a deleted volume's folder, and these would fill its disk. */
async function deleteWithFiles(side: TestCluster | StatefulSet, kind: string) {
  const folders = await Promise.all(side.pods.map(({ metadata }) => side.volume(metadata.name)));
  await side.kubectl(["delete", kind, "--all", "--cascade=foreground"]);
  for (const folder of folders) await rm(folder, { recursive: true });
}

async function withQuorate(s: Scenario, mebibytes: number, rollout: object) {
  const cluster = await s.cluster({
    storage: { size: "16Gi" },
    options: LARGE_OPTIONS,
    rollout,
    terminationPolicy: "Delete",
  });
  const keys = await fill(cluster, mebibytes);
  await cluster.ready();
  const hasCanary = ({ members }) => members.some(({ state }) => state === "Canary");
  const canary = { joins: 0, waits: 0 };
  const upgrade = async () => {
    await cluster.patch({ version: VERSION });
    if ("canary" in rollout) return;
    canary.joins = await timed(() => cluster.reaches("has a canary", hasCanary));
    canary.waits = await timed(() => cluster.reaches("has promoted its canary", (status) => !hasCanary(status)));
  };
  const result = await underClients(await cluster.endpoint(), () => timeUntilServing(cluster, 3, upgrade));
  await rolledOut(cluster);
  await cluster.expectWhole(3);
  await expectUpgraded(cluster, keys);
  await deleteWithFiles(cluster, "etcdclusters");
  return { ...result, ...canary };
}

async function compare(s: Scenario, work: string, mebibytes: number, rollout: object = {}) {
  const set = await StatefulSet.handle(s);
  // The StatefulSet's start is mostly a wait for DNS, and is not timed here.
  const started = set.create({ options: LARGE_OPTIONS });
  const rollSet = async () => {
    await started;
    const keys = await fill(set, mebibytes);
    await set.ready();
    const image = `etcd=gcr.io/etcd-development/etcd:v${VERSION}`;
    const result = await underClients(await set.endpoint(), () =>
      timeUntilServing(set, 3, () => set.kubectl(["set", "image", "statefulset/old", image])),
    );
    await expectUpgraded(set, keys);
    await deleteWithFiles(set, "statefulsets");
    return { ...result, joins: 0, waits: 0 };
  };
  const [{ quorate, statefulSet }] = await Promise.all([
    inTurn(work, { quorate: () => withQuorate(s, mebibytes, rollout), statefulSet: rollSet }, 1),
    started,
  ]);
  const [ours, theirs] = [quorate[0]!, statefulSet[0]!];
  const phases = [ours.joins, ours.waits, ours.seconds - ours.joins - ours.waits].map((seconds) => seconds.toFixed(1));
  printTable([
    [
      "upgrade",
      "quorate, s",
      "StatefulSet, s",
      "ratio",
      "quorate's pause, ms",
      "StatefulSet's pause, ms",
      "canary joins, s",
      "canary waits, s",
      "the rest, s",
    ],
    [work, ...versus([ours.seconds], [theirs.seconds]), ours.pauseMs.toFixed(0), theirs.pauseMs.toFixed(0), ...phases],
  ]);
}

const NO_CANARY = { canary: { enabled: false } };
const AGAINST = "against a StatefulSet's rolling update";

benchmark(`small-upgrade (optional): three members with 10 MiB, ${AGAINST}`, (s) => compare(s, "10 MiB", 10));
benchmark(`upgrade: three members with 2 GiB, ${AGAINST}`, (s) => compare(s, "2 GiB", 2048));
benchmark(`no-canary (optional): 10 MiB, ${AGAINST}`, (s) => compare(s, "10 MiB, no canary", 10, NO_CANARY));
benchmark(`no-canary (optional): 2 GiB, ${AGAINST}`, (s) => compare(s, "2 GiB, no canary", 2048, NO_CANARY));
