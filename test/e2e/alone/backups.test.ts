import { createServer, type AddressInfo } from "node:net";
import { expect } from "@jest/globals";
import { killNode } from "../../../tools/lab/faults.js";
import { HUB } from "../../../tools/lab/network.js";
import { until } from "../../../tools/lab/until.js";
import { bucketFor, contentOf, ended, grown, requestBackup, restore } from "../support/backups.js";
import { kubectl, operatorPod } from "../support/kube.js";
import { scenarioAlone } from "../support/scenario.js";

const on = (node: string) => ({ podTemplate: { spec: { nodeSelector: { "kubernetes.io/hostname": node } } } });

scenarioAlone(
  "a backup whose node dies is made on another, and a restore goes on past a member on that node",
  async (s) => {
    const { nodeName: safe } = (await operatorPod()).spec;
    const dying = ["node-2", "node-3"].findLast((node) => node !== safe) ?? "";
    const cluster = await s.cluster({ replicas: 1, ...on(safe), backup: on(dying) });
    const preference = { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [dying] }] };
    const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
    const lost = await s.cluster({ replicas: 1, podTemplate: { spec: { affinity: { nodeAffinity } } } }, "lost");
    expect(lost.pods[0].spec.nodeName).toBe(dying);
    await cluster.put("kept");
    const { s3 } = await bucketFor(cluster);
    let isDialled = false;
    const silent = createServer((socket) => socket.on("error", () => undefined).once("data", () => (isDialled = true)));
    await new Promise<void>((resolve) => silent.listen(0, HUB, resolve));
    s.finally(() => silent.close());
    const endpoint = `http://${HUB}:${(silent.address() as AddressInfo).port}`;
    await requestBackup(cluster, "stranded", { destination: { s3: { ...s3, endpoint } } });
    await cluster.kubectl(["wait", "--for=create", "pod", "-l", "etcd.quorate.dev/job-of=demo", "--timeout=120s"]);
    await cluster.kubectl([
      "wait",
      "--for=condition=Ready",
      "pod",
      "-l",
      "etcd.quorate.dev/job-of=demo",
      "--timeout=120s",
    ]);
    await until("it is at work", () => isDialled);

    const revive = await killNode(dying);
    s.finally(() =>
      revive().then(() => kubectl(["wait", "--for=condition=Ready", "nodes", "--all", "--timeout=240s"])),
    );
    await cluster.patch({ backup: on(safe) });
    await cluster.kubectl([
      "patch",
      "etcdbackup",
      "stranded",
      "--type=merge",
      "-p",
      JSON.stringify({ spec: { destination: { s3 } } }),
    ]);
    await until("it has given up on that node", async () =>
      (await cluster.get("EtcdBackup", "stranded")).status.message.includes(`its node ${dying} has stopped reporting`),
    );
    expect(await ended(cluster, "stranded")).toMatchObject({ phase: "Succeeded", attempts: 1 });

    await lost.has("Ready", "Unavailable");
    const { clusterID } = lost.status;
    expect((await restore(lost, "past-the-node", { backupName: "stranded" })).phase).toBe("Succeeded");
    await grown(lost, 1, clusterID);
    expect(await contentOf(lost)).toEqual({ kept: "x" });
  },
);
