/** Two sites with an operator's loop each, which share the quorum's spare voters. */
import { setTimeout as pause } from "node:timers/promises";
import { expect } from "@jest/globals";
import { GROUP } from "../../src/api/names.js";
import { LOCK_KEY, SITES_PREFIX } from "../../src/api/site-keys.js";
import { until } from "../../tools/lab/until.js";
import { fill } from "./support/fill.js";
import { scenario } from "./support/scenario.js";
import { twoNamespaces, type TestSite } from "./support/sites.js";

const siteKeys = (site: TestSite) =>
  site.use(async (client) =>
    (await client.getAll().prefix(SITES_PREFIX).exec()).kvs.map((kv) => `${kv.key}@${kv.mod_revision}`),
  );
const isUnlocked = async (site: TestSite) => !(await siteKeys(site)).some((key) => key.startsWith(LOCK_KEY));

scenario("two sites that restart at once take turns, heal NOSPACE together, and then write nothing", async (s) => {
  const sites = await twoNamespaces(s);
  const { east, west } = sites;
  const maintenance = { quota: "24Mi" };
  await sites.create({ maintenance });
  await sites.join({ replicas: 1, maintenance });
  await Promise.all([west.ready(), east.reaches("sees west vote", () => east.view(west)?.healthyVoters === 1)]);
  const workload = await sites.workload();

  // Of four voters, the quorum can spare one.
  const stopped = new Set<string>();
  const sampling = setInterval(() => {
    const working = [...east.pods, ...west.pods].filter(({ metadata }) => !metadata.deletionTimestamp);
    stopped.add(String(4 - working.length));
  }, 20);
  s.finally(() => clearInterval(sampling));
  await Promise.all([east, west].map((site) => site.kubectl(["annotate", "etcd", site.name, `${GROUP}/restart=once`])));
  await Promise.all(
    [east, west].map((site) => site.reaches("has restarted", ({ lastRestart }) => lastRestart === "once")),
  );
  clearInterval(sampling);
  expect(stopped).toEqual(new Set(["0", "1"]));

  // With small values, all members' files are about as full.
  await fill(east, () => "churn", Infinity, 1 / 16);
  await east.says("AlarmCleared");
  expect((await east.said("Defragmented")).join()).toContain("Defragmented demo-west-0");
  await Promise.all([east.ready(), west.ready(), workload.wrote()]);
  // A compaction up to the last revision may overtake a watcher.
  await workload.expectNothingLost({ isWatched: false });

  await until("the lock is free", () => isUnlocked(east));
  const before = await siteKeys(east);
  await pause(10_000);
  expect(await siteKeys(east)).toEqual(before);
});
