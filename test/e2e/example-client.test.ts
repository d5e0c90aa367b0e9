import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { backUp, bucketFor, grown, restore } from "./support/backups.js";
import { scenario } from "./support/scenario.js";

scenario("the example client outlives a restore and a stopped cluster", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  await cluster.kubectl(["apply", "-f", "deploy/examples/client.yaml"]);
  const etcdctl = (...args: string[]) =>
    until("the client gets through", () => cluster.kubectl(["exec", "demo-etcdctl", "--", "etcdctl", ...args]));
  await etcdctl("put", "greeting", "hello");
  const { s3 } = await bucketFor(cluster);
  await backUp(cluster, "first", { destination: { s3 } });
  await etcdctl("put", "greeting", "goodbye");
  const { clusterID } = cluster.status;
  expect(await restore(cluster, "back", { backupName: "first" })).toMatchObject({ phase: "Succeeded" });
  await grown(cluster, 1, clusterID);
  expect(await etcdctl("get", "greeting", "--print-value-only")).toBe("hello\n");

  await cluster.stop();
  const { containerStatuses } = (await cluster.get("Pod", "demo-etcdctl")).status;
  expect(containerStatuses).toMatchObject([{ restartCount: 0, state: { running: {} } }]);
});
