import { readFile } from "node:fs/promises";
import { setTimeout as pause } from "node:timers/promises";
import { expect } from "@jest/globals";
import { REGISTRY } from "../../tools/lab/network.js";
import { KUBERNETES } from "../../tools/lab/versions.js";
import { until } from "../../tools/lab/until.js";
import { bucketFor, restore, shipped } from "./support/backups.js";
import type { TestCluster } from "./support/cluster.js";
import { api } from "./support/kube.js";
import { BRISK, rolledOut } from "./support/rollouts.js";
import { runbook } from "./support/runbook.js";
import { scenario, type Scenario } from "./support/scenario.js";
import { https } from "./support/tls.js";

async function apiServerOn(cluster: TestCluster, s: Scenario) {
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
  const request = (path: string, more: object = {}) =>
    https({ ip: podIP, name: "localhost" } as any, `/api/v1/${path}`, { ...access, ...more });
  return { pod, request };
}

scenario("a Kubernetes API server keeps its objects in a cluster, through a rollout", async (s) => {
  const cluster = await s.cluster({ rollout: BRISK });
  const { pod, request } = await apiServerOn(cluster, s);
  const call = (body?: object) => request("namespaces/default/configmaps", { body });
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

scenario("a Kubernetes API server gets a deleted namespace back from a restore to the second before", async (s) => {
  const cluster = await s.handle();
  const { s3 } = await bucketFor(cluster);
  await cluster.apply({
    replicas: 1,
    backup: { destination: { s3 }, continuous: { enabled: true, intervalSeconds: 1 } },
  });
  await cluster.ready();
  await shipped(cluster);
  const { pod, request } = await apiServerOn(cluster, s);
  const made = await request("namespaces", { body: { metadata: { name: "shop" } } });
  await request("namespaces/shop/configmaps", { body: { metadata: { name: "prices" }, data: { tea: "3" } } });
  const { recoverableUntil } = await shipped(cluster);
  await until("a second has passed since", () => Date.now() > Date.parse(recoverableUntil) + 2000);

  // No controller manager runs, so the test empties the namespace as that would.
  const deleted = JSON.parse((await request("namespaces/shop", { method: "DELETE" })).text);
  await request("namespaces/shop/configmaps", { method: "DELETE" });
  await request("namespaces/shop/finalize", { method: "PUT", body: { ...deleted, spec: {} } });
  await until("the namespace is gone", async () => (await request("namespaces/shop")).code === 404);
  await shipped(cluster);

  const time = new Date(Date.parse(deleted.metadata.deletionTimestamp) - 1000).toISOString();
  expect((await restore(cluster, "second-before", { pointInTime: { time } })).phase).toBe("Succeeded");
  const listed = (path: string) =>
    until(`the cache has ${path}`, async () => JSON.parse((await request(`${path}resourceVersion=0`)).text).items[0]);
  expect(await listed("namespaces?fieldSelector=metadata.name=shop&")).toMatchObject({
    metadata: { uid: JSON.parse(made.text).metadata.uid },
    status: { phase: "Active" },
  });
  expect((await listed("namespaces/shop/configmaps?")).data).toEqual({ tea: "3" });
  expect((await pod()).status.containerStatuses[0].restartCount).toBe(0);
});
