import { readFile } from "node:fs/promises";
import { setTimeout as pause } from "node:timers/promises";
import { expect } from "@jest/globals";
import { REGISTRY } from "../../tools/lab/network.js";
import { KUBERNETES } from "../../tools/lab/versions.js";
import { until } from "../../tools/lab/until.js";
import { api } from "./support/kube.js";
import { BRISK, rolledOut } from "./support/rollouts.js";
import { runbook } from "./support/runbook.js";
import { scenario } from "./support/scenario.js";
import { https } from "./support/tls.js";

scenario("a Kubernetes API server keeps its objects in a cluster, through a rollout", async (s) => {
  const cluster = await s.cluster({ rollout: BRISK });
  const [makeSecret] = runbook("docs/connecting.md", "A Kubernetes API server", s.namespace);
  await makeSecret!();
  const example = await readFile("deploy/examples/api-server.yaml", "utf8");
  await cluster.kubectl(
    ["apply", "-f", "-"],
    example.replace(`registry.k8s.io/kube-apiserver:v${KUBERNETES}`, `${REGISTRY}/api-server/image:v${KUBERNETES}`),
  );
  const pod = async (): Promise<any> =>
    (await api.list({ kind: "Pod", namespace: s.namespace }, { labelSelector: "app=api-server" })).items[0];
  await until("the API server is ready", async () => (await pod()).status.containerStatuses[0].ready, {
    everyMs: 1000,
  });

  const [{ podIP }, [token]] = [(await pod()).status, (await cluster.secret("api-server"))["tokens.csv"]!.split(",")];
  const access = {
    port: 6443,
    rejectUnauthorized: false,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
  };
  const call = (body?: object) =>
    https({ ip: podIP, name: "localhost" } as any, "/api/v1/namespaces/default/configmaps", { ...access, body });
  const made: string[] = [];
  let isOver = false;
  s.finally(() => (isOver = true));
  const writer = (async () => {
    for (let n = 0; !isOver; n++, await pause(500)) {
      const reply = await call({ metadata: { name: `made-${n}` } }).catch(() => undefined);
      if (reply?.code === 201) made.push(`made-${n}`);
    }
  })();

  await until("objects are made", () => made.length > 2);
  await cluster.patch({ version: "3.7.5" });
  await rolledOut(cluster);
  const during = made.length;
  await until("objects are still made", () => made.length > during + 2);
  isOver = true;
  await writer;
  expect(JSON.parse((await call()).text).items.map(({ metadata }) => metadata.name)).toEqual(
    expect.arrayContaining(made),
  );
  expect(await cluster.etcdctl(["get", `/registry/configmaps/default/${made.at(-1)}`, "--keys-only"])).toContain(
    "made-",
  );
  expect((await pod()).status.containerStatuses[0].restartCount).toBe(0);
});
