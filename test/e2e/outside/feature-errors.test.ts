import { expect } from "@jest/globals";
import { until } from "../../../tools/lab/until.js";
import { OutsideOperator } from "../support/outside.js";
import { scenario } from "../support/scenario.js";

scenario(
  "a feature that cannot be observed says so in its condition, and a lost member is still replaced",
  async (s) => {
    const operator = await OutsideOperator.of(s);
    const cluster = await s.cluster();
    operator.fails = /\/etcdbackups\/nightly$/;
    await cluster.kubectl(["create", "-f", "-"], {
      apiVersion: "etcd.quorate.dev/v1alpha1",
      kind: "EtcdRestore",
      metadata: { name: "undo" },
      spec: { clusterName: "demo", clusterID: cluster.status.clusterID, source: { backupName: "nightly" } },
    });
    await cluster.has("Restored", "CannotObserve", /cannot manage restores at the moment: .*out of order/);

    const [member] = cluster.followers;
    await cluster.changeByHand(["remove", cluster.ids[member]]);
    await cluster.reaches("has lost it", () => !(member in cluster.ids));
    await cluster.expectWhole(3);

    operator.fails = undefined;
    await cluster.has("Restored", "NotNeeded");
    const { status } = await until("the restore ends", async () => {
      const restore = await cluster.get("EtcdRestore", "undo");
      return restore.status?.completionTime && restore;
    });
    expect(status).toMatchObject({
      phase: "Failed",
      message: expect.stringContaining("there is no EtcdBackup nightly"),
    });
  },
);
