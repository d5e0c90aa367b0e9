import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { load } from "js-yaml";
import { buildHealthJudge } from "../../tools/lab/install/tools.js";
import { run } from "../../tools/lab/shell.js";
import * as g from "../given.js";

const folder = mkdtempSync(join(tmpdir(), "quorate-judge-"));
afterAll(() => rmSync(folder, { recursive: true }));

const three = g.voters(3);
const { versions } = (load(readFileSync("crds/etcdclusters.yaml", "utf8")) as any).spec;
const stopped = g.all(g.voters(1), g.wants(0), g.noQuorum, g.withoutPod("demo-0"));
const CLUSTERS = [
  ["just applied", versions[0].schema.openAPIV3Schema.properties.status.default, 1, "InProgress Progressing"],
  ["ready", g.statusGiven(three), 1, "Current Healthy"],
  ["ready for the last generation", g.statusGiven(three), 2, "InProgress Progressing"],
  ["joining", g.statusGiven(three, g.wants(4), g.starting("demo-3")), 1, "InProgress Progressing"],
  ["about to roll out", g.statusGiven(three, g.spec({ version: "3.7.5" })), 1, "InProgress Progressing"],
  [
    "without quorum",
    g.statusGiven(three, g.noQuorum, (world) => (world.cluster.lastStatus = g.statusGiven(three))),
    1,
    "InProgress Degraded",
  ],
  ["with a member down", g.statusGiven(three, g.down("demo-1")), 1, "InProgress Degraded"],
  ["with a refused spec", g.statusGiven(three, g.spec({ version: "3.9.0" })), 1, "InProgress Degraded"],
  ["stopped", g.statusGiven(stopped), 1, "InProgress Suspended"],
] as const;

test("Flux's library and Argo CD's interpreter read the status rightly", async () => {
  const judge = await buildHealthJudge(folder);
  const verdicts = async (kind: string, objects: object[]) => {
    const input = objects.map((object) => JSON.stringify({ apiVersion: "etcd.quorate.dev/v1alpha1", kind, ...object }));
    return (await run([judge, `deploy/argocd/${kind.toLowerCase()}.lua`], { input: input.join("\n") }))
      .trim()
      .split("\n");
  };
  const clusters = await verdicts(
    "EtcdCluster",
    CLUSTERS.map(([, status, generation]) => ({ metadata: { generation }, status })),
  );
  expect(clusters.map((verdict, i) => `${CLUSTERS[i]?.[0]}: ${verdict}`)).toEqual(
    CLUSTERS.map(([what, , , verdict]) => `${what}: ${verdict}`),
  );
  const backups = await verdicts("EtcdBackup", [
    {},
    ...["Running", "Succeeded", "Failed"].map((phase) => ({ status: { phase } })),
  ]);
  expect(backups.map((verdict) => verdict.split(" ")[1])).toEqual([
    "Progressing",
    "Progressing",
    "Healthy",
    "Degraded",
  ]);
});
