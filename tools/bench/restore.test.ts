import { expect } from "@jest/globals";
import { backUp, bucketFor, grown, restore } from "../../test/e2e/support/backups.js";
import { connect } from "../../test/etcd-client.js";
import { benchmark } from "./benchmark.js";
import { printTable, ROUNDS, versus } from "./table.js";

benchmark(
  "in-place (optional): the outage of a restore, against deleting the cluster and making it again",
  async (s) => {
    const spec = { terminationPolicy: "Delete" };
    const cluster = await s.cluster(spec);
    await backUp(cluster, "nightly", { destination: { s3: (await bucketFor(cluster)).s3 } });
    const seconds = { inPlace: [] as number[], again: [] as number[] };
    for (let round = 0; round < ROUNDS; round++) {
      const { clusterID } = cluster.status;
      const workload = await s.workload(cluster, 100);
      // A watcher that stays, as an application's does, keeps a member from stopping by itself.
      const watcher = connect(await cluster.endpoint());
      (await watcher.watch().key("k").create()).on("error", () => undefined);
      expect((await restore(cluster, `back-${round}`, { backupName: "nightly" })).phase).toBe("Succeeded");
      await workload.wrote();
      seconds.inPlace.push(workload.longestGapMs / 1000);
      await workload.stop();
      await grown(cluster, 3, clusterID);

      const start = performance.now();
      await cluster.kubectl(["delete", "etcd", "demo"]);
      watcher.close();
      await cluster.apply({ ...spec, restore: { backupName: "nightly" } });
      await cluster.has("Available", "Available");
      await (await s.workload(cluster, 100)).stop();
      seconds.again.push((performance.now() - start) / 1000);
      await cluster.ready();
    }
    printTable([
      ["without service, s", "in place", "deleted and recreated", "ratio"],
      ["A cluster of three", ...versus(seconds.inPlace, seconds.again)],
    ]);
  },
);
