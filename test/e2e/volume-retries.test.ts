import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { shunNewcomers } from "./support/obstacles.js";
import { scenario } from "./support/scenario.js";
import { wipe } from "./support/volumes.js";

scenario("a join that keeps failing stays on one volume, and finishes there when the network heals", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 1 });
  const heal = await shunNewcomers(cluster);
  await cluster.patch({ replicas: 2, repair: { joinTimeoutSeconds: 15 } });
  await cluster.says("JoinRolledBack", 2);
  const { message } = await cluster.shows("MemberJoin", "PeerUnreachable", /keeps its PVC .* To retry on a new volume/);
  const kept = message.split(" ")[0];
  const pvc = await cluster.get("PersistentVolumeClaim", kept);
  const { uid } = (await until("the joiner has a Pod", () => cluster.pod(kept))).metadata;
  await until("its Pod is recreated", () => (cluster.pod(kept)?.metadata.uid ?? uid) !== uid);
  await heal();
  await cluster.expectWhole(2);
  expect((await cluster.get("PersistentVolumeClaim", kept)).metadata.uid).toBe(pvc.metadata.uid);
  await workload.expectNothingLost();
});

scenario("members that lose their data right after they join are replaced ever more slowly", async (s) => {
  const { cluster, workload } = await s.busyCluster({ repair: { unhealthyTimeoutSeconds: 3600 } });
  for (const member of ["demo-2", "demo-3", "demo-4"]) {
    await until(`${member} is a member`, () => cluster.ids[member]);
    await cluster.expectWhole(3);
    await wipe(cluster, member);
  }
  await cluster.has("MemberJoin", "MemberDataLost", /^3 members in a row .* demo-5 joins at/);
  expect(await cluster.names("PersistentVolumeClaim")).not.toContain("demo-5");
  await cluster.patch({ repair: { unhealthyTimeoutSeconds: 3601 } });
  await cluster.expectWhole(3);
  await workload.expectNothingLost();
});
