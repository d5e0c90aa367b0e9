import { expect } from "@jest/globals";
import { until } from "../../../tools/lab/until.js";
import { backUp, pvcFor, contentOf, grown, restore } from "../support/backups.js";
import { OutsideOperator } from "../support/outside.js";
import { scenario } from "../support/scenario.js";
import { wipe } from "../support/volumes.js";

scenario("a crash after every write: a recovery, first from an emptied volume", async (s) => {
  const operator = await OutsideOperator.of(s);
  const { cluster, workload } = await s.busyCluster({ replicas: 2, version: "3.5.37" });
  await workload.stop();
  const before = await contentOf(cluster);
  await cluster.ask((client) => client.list(true, 10_000), "demo-1");
  await operator.stop();
  await wipe(cluster, "demo-0");
  await until("it has started on the empty volume", () => cluster.runs[0]?.[2] > 0);
  // With no Pod to tell of it, the operator cannot know that the volume is empty.
  await cluster.kubectl(["delete", "pod", "demo-0"]);
  await cluster.patch({ replicas: 1 });
  await cluster.request("recover", "demo-0");
  operator.crashes = /./;
  operator.start();
  await cluster.has("Ready", "RestoreFailed", /the database of demo-0/);

  await cluster.request("recover", "demo-1");
  await cluster.ready();
  expect(await contentOf(cluster)).toEqual(before);
  expect(await cluster.names("PersistentVolumeClaim")).toEqual(expect.arrayContaining(["demo-0", "demo-1"]));
  expect(operator.killedAfter).toEqual(
    expect.arrayContaining(["PATCH configmaps", "DELETE pods", "POST jobs", "DELETE jobs", "POST pods"]),
  );
  process.stderr.write(`  recovery: the operator was killed after each of ${operator.killedAfter.length} writes\n`);
});

scenario("a crash after every write: an EtcdRestore", async (s) => {
  const operator = await OutsideOperator.of(s, { args: ["--agent-image=quorate:dev"] });
  const cluster = await s.cluster({ replicas: 2, backup: { destination: { volume: { claimName: "snapshots" } } } });
  await pvcFor(cluster, "snapshots");
  await cluster.put("kept");
  await backUp(cluster, "nightly");
  await cluster.put("too-late");
  const { clusterID } = cluster.status;
  operator.crashes = /./;
  expect(await restore(cluster, "back", { backupName: "nightly" })).toMatchObject({ phase: "Succeeded", revision: 2 });
  operator.crashes = undefined;
  await grown(cluster, 2, clusterID);
  expect([await contentOf(cluster), await cluster.names("PersistentVolumeClaim")]).toEqual([
    { kept: "x" },
    ["demo-0", "demo-1", "demo-2", "demo-3"],
  ]);
  expect(operator.killedAfter).toEqual(
    expect.arrayContaining([
      "PATCH etcdrestores",
      "POST persistentvolumeclaims",
      "POST jobs",
      "DELETE jobs",
      "PATCH configmaps",
      "DELETE pods",
      "POST pods",
    ]),
  );
  process.stderr.write(
    `  restore in place: the operator was killed after each of ${operator.killedAfter.length} writes\n`,
  );
});
