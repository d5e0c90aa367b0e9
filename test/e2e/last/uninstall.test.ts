import { expect } from "@jest/globals";
import { CLUSTERS } from "../../../src/api/names.js";
import { until } from "../../../tools/lab/until.js";
import { kubectl } from "../support/kube.js";
import { scenarioAlone } from "../support/scenario.js";

scenarioAlone("deleting the CRD keeps the data, even under terminationPolicy: Delete", async (s) => {
  const spec = { replicas: 1, terminationPolicy: "Delete" };
  const cluster = await s.cluster(spec);
  await cluster.put("kept");

  await kubectl(["delete", "crd", CLUSTERS]);
  await until("the member's Pod is gone", () => cluster.pods.length === 0);
  await kubectl(["apply", "-f", "crds/etcdclusters.yaml"]);
  await until("the API server takes an EtcdCluster again", () => cluster.apply(spec));
  const again = await s.handle();
  await again.ready();
  expect(await again.read("kept")).toBe("x");
});
