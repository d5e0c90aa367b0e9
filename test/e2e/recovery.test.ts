import { readdir } from "node:fs/promises";
import { expect } from "@jest/globals";
import { freeze, processOf } from "../../tools/lab/faults.js";
import { until } from "../../tools/lab/until.js";
import { contentOf, resumeWatch } from "./support/backups.js";
import { runbook } from "./support/runbook.js";
import { scenario } from "./support/scenario.js";
import { wipe } from "./support/volumes.js";
import { run } from "../../tools/lab/shell.js";

scenario("two of three volumes are destroyed, and the runbook brings the cluster back", async (s) => {
  const { cluster, workload } = await s.busyCluster();
  const [{ clusterID }, endpoint] = [cluster.status, await cluster.endpoint()];
  await cluster.request("recover", "demo-2");
  await until("it is refused", async () =>
    /the cluster has quorum/.test((await cluster.said("RequestIgnored")).join()),
  );
  await workload.stop();
  const before = await contentOf(cluster);
  const { revision } = await cluster.ask((client) => client.status(10_000));
  await until(
    "the survivor has it all",
    async () => (await cluster.ask((client) => client.status(10_000), "demo-1")).revision === revision,
  );

  await Promise.all([wipe(cluster, "demo-0"), wipe(cluster, "demo-2")]);
  await cluster.has("Available", "Unavailable", /Too few volumes are left/);
  // A survivor that starts without quorum answers nothing on its client port.
  await cluster.kubectl(["delete", "pod", "demo-1"]);
  await cluster.has(
    "Available",
    "Unavailable",
    new RegExp(`demo-1 has the most data of those that run \\(revision ${revision}\\)`),
  );
  const [look, recover, wait, cleanUp, ...more] = runbook("docs/restore.md", "Recover from lost quorum", s.namespace);
  expect(await look!()).toMatch(
    /can lose the last writes, run: kubectl .* etcdclusters.etcd.quorate.dev demo etcd.quorate.dev\/recover=demo-1$/m,
  );
  await recover!();
  await wait!();

  expect([cluster.status.clusterID === clusterID, more]).toEqual([false, []]);
  expect(await cluster.use((client) => client.getAll().strings(), endpoint)).toEqual(before);
  expect(Number((await resumeWatch(cluster, revision)).compact_revision)).toBeGreaterThan(revision);
  expect(await cluster.names("PersistentVolumeClaim")).toEqual([0, 1, 2, 3, 4, 5].map((n) => `demo-${n}`));
  expect(await readdir(`${await cluster.volume("demo-1")}/data/member`)).toEqual(["snap", "wal"]);

  // The annotation stays, as it would in Git, and the quorum is lost once more.
  const { ids } = cluster;
  const thaws = await Promise.all(cluster.followers.map(async (name) => freeze(await processOf(cluster.pod(name)))));
  await cluster.has("Available", "Unavailable");
  await recover!();
  await cluster.passes(
    2,
    Object.keys(ids).find((name) => cluster.pod(name).metadata.labels["etcd.quorate.dev/role"] === "leader"),
  );
  await Promise.all(thaws.map((thaw) => thaw()));
  await cleanUp!();
  await cluster.expectWhole(3);
  expect([cluster.ids, (await cluster.says("RequestAccepted")).length]).toEqual([ids, 1]);
});

scenario(
  "a copy in another namespace never contacts the original, and is recovered as a cluster of its own",
  async (s) => {
    const { cluster, workload } = await s.busyCluster({ replicas: 1 });
    await cluster.use((client) => client.put("copied").value("yes").exec());
    const copy = await s.handle("demo", await s.makeNamespace());
    const objects = JSON.parse(
      await cluster.kubectl(["get", "pvc,secrets,controllerrevisions,configmap", "-l", cluster.selector, "-o", "json"]),
    ).items;
    for (const { metadata, spec, ...object } of objects) {
      const { name, labels } = metadata;
      const annotations = Object.fromEntries(
        Object.entries(metadata.annotations ?? {}).filter(([key]) => !key.startsWith("pv.")),
      );
      await copy.kubectl(["create", "-f", "-"], {
        ...object,
        metadata: { name, labels, annotations },
        spec: spec && { ...spec, volumeName: undefined },
      });
    }
    await until(
      "the copy has a volume",
      async () => (await copy.get("PersistentVolumeClaim", "demo-0")).status.phase === "Bound",
    );
    // A snapshot commits what etcd has not yet written to its file.
    await cluster.etcdctl(["snapshot", "save", "/var/lib/etcd/flushed"]);
    const thaw = freeze(await processOf(cluster.pod("demo-0")));
    await run(["cp", "-a", `${await cluster.volume("demo-0")}/.`, await copy.volume("demo-0")]);
    await thaw();

    await copy.apply({ replicas: 1 });
    await copy.has("Ready", "PreCheckFailed", new RegExp(`in namespace ${s.namespace}, .*recover=demo-0$`));
    expect(copy.podHistory).toEqual([]);
    await copy.request("recover", "demo-0");
    await copy.ready();
    expect([Object.keys(copy.ids), copy.status.clusterID === cluster.status.clusterID]).toEqual([["demo-1"], false]);
    expect(await contentOf(copy)).toMatchObject({ copied: "yes" });
    await workload.expectNothingLost();
  },
);
