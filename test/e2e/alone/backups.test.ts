import { createServer, type AddressInfo } from "node:net";
import { expect } from "@jest/globals";
import { killNode } from "../../../tools/lab/faults.js";
import { HUB } from "../../../tools/lab/network.js";
import { until } from "../../../tools/lab/until.js";
import { backUp, bucketFor, ended, requestBackup } from "../support/backups.js";
import { kubectl, operatorPod } from "../support/kube.js";
import { scenarioAlone } from "../support/scenario.js";

const on = (node: string) => ({ podTemplate: { spec: { nodeSelector: { "kubernetes.io/hostname": node } } } });

scenarioAlone("a backup whose node dies fails, and holds up no later one", async (s) => {
  const { nodeName: safe } = (await operatorPod()).spec;
  const dying = ["node-2", "node-3"].findLast((node) => node !== safe) ?? "";
  const cluster = await s.cluster({ replicas: 1, ...on(safe), backup: on(dying) });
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
  s.finally(() => revive().then(() => kubectl(["wait", "--for=condition=Ready", "nodes", "--all", "--timeout=240s"])));
  const failed = { phase: "Failed", message: expect.stringContaining(`its node ${dying} has stopped reporting`) };
  expect(await ended(cluster, "stranded")).toMatchObject(failed);
  await cluster.patch({ backup: on(safe) });
  expect((await backUp(cluster, "next", { destination: { s3 } })).phase).toBe("Succeeded");
});
