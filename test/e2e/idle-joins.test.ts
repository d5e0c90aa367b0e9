import { expect } from "@jest/globals";
import { scenario } from "./support/scenario.js";

/** etcd keeps 5,000 entries for those who are behind, and refuses proposals at a member that lacks as many. */
const [ROUNDS, AT_ONCE] = [55, 100];

scenario("members join an idle cluster by a snapshot, each at the first try", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  await cluster.use(async (client) => {
    for (let round = 0; round < ROUNDS; round++)
      await Promise.all(Array.from({ length: AT_ONCE }, () => client.put("key").value("x").exec()));
  });
  await cluster.scale(3);
  await cluster.expectWhole(3);
  expect(Object.keys(cluster.ids)).toEqual(["demo-0", "demo-1", "demo-2"]);
});
