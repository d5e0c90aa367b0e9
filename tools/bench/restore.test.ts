import { expect } from "@jest/globals";
import { backUp, bucketFor, grown, restore } from "../../test/e2e/support/backups.js";
import { scenarioAlone } from "../../test/e2e/support/scenario.js";
import { connect } from "../../test/etcd-client.js";
import { LIMIT_MS, printTable, ratio, ROUNDS, spread } from "./table.js";

scenarioAlone(
  "the outage of a restore in place, against deleting the cluster and making it again",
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
      ["without service, s", "in place", "made again", "ratio"],
      ["a cluster of three", spread(seconds.inPlace), spread(seconds.again), ratio(seconds.inPlace, seconds.again)],
    ]);
  },
  LIMIT_MS,
);
