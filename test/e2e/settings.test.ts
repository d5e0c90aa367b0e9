import { expect } from "@jest/globals";
import { MemberClient } from "../../src/etcd/client.js";
import { until } from "../../tools/lab/until.js";
import { scenario } from "./support/scenario.js";

async function behind(cluster, service: string) {
  const slices = await cluster.kubectl([
    "get",
    "endpointslices",
    "-l",
    `kubernetes.io/service-name=${service}`,
    "-o",
    "json",
  ]);
  const endpoints = JSON.parse(slices).items.flatMap((slice) => slice.endpoints ?? []);
  return endpoints
    .filter(({ conditions }) => conditions.ready)
    .map(({ targetRef }) => targetRef.name)
    .sort()
    .join();
}

scenario("services follow the roles, and no setting that needs no restart causes one", async (s) => {
  const cluster = await s.handle("tuned");
  await cluster.kubectl(["apply", "-f", "deploy/examples/tuned.yaml"]);
  await cluster.ready();
  const { runs } = cluster;
  const [pod] = cluster.pods;
  expect(pod.metadata.labels.team).toBe("storage");
  expect(pod.spec.tolerations).toContainEqual(expect.objectContaining({ key: "dedicated" }));
  expect(pod.spec.containers[0].env).toContainEqual({ name: "GOMEMLIMIT", value: "400MiB" });
  expect(pod.spec.containers[0].args).toContain("--snapshot-count=20000");

  const [next = ""] = cluster.followers;
  await cluster.ask((client) => client.moveLeader(cluster.ids[next]));
  await until("the leader's Service follows", async () => (await behind(cluster, "tuned-leader")) === next);

  await cluster.patch({
    services: [{ name: "readers", type: "NodePort", roleSelector: "follower", annotations: { note: "hello" } }],
    podTemplate: { metadata: { labels: { team: null, tier: "gold" }, annotations: { note: "$(x) `y`" } } },
    repair: { joinTimeoutSeconds: 60 },
    storage: { size: "30Gi" },
  });
  await cluster.ready();
  expect(await cluster.names("Service")).toEqual(["tuned-0", "tuned-1", "tuned-2", "tuned-client", "tuned-readers"]);
  const readers = await cluster.get("Service", "tuned-readers");
  expect(readers).toMatchObject({ metadata: { annotations: { note: "hello" } }, spec: { type: "NodePort" } });
  await until(
    "the followers' Service is right",
    async () => (await behind(cluster, "tuned-readers")) === cluster.followers.join(),
  );
  await until("the certificates bear the new Service's name", async () => {
    const client = new MemberClient({
      ...(await cluster.endpoint()),
      ip: readers.spec.clusterIP,
      name: `tuned-readers.${s.namespace}.svc`,
    });
    return client.status(5000).finally(() => client.close());
  });
  for (const { metadata } of await cluster.list("Pod")) {
    expect([metadata.labels.team, metadata.labels.tier, metadata.annotations.note]).toEqual([
      undefined,
      "gold",
      "$(x) `y`",
    ]);
  }
  expect((await cluster.list("PersistentVolumeClaim")).map(({ spec }) => spec.resources.requests.storage)).toEqual([
    "30Gi",
    "30Gi",
    "30Gi",
  ]);
  expect(cluster.runs).toEqual(runs);
});

scenario("the same manifest changes nothing, deleted objects come back, and paused changes nothing", async (s) => {
  const cluster = await s.cluster();
  const { runs } = cluster;
  const gitOps = ["--server-side", "--force-conflicts", "--field-manager=gitops", "-f", "deploy/examples/demo.yaml"];
  for (let n = 0; n < 3; n++) await cluster.kubectl(["apply", ...gitOps]);
  expect([await cluster.kubectl(["diff", ...gitOps]), cluster.history.at(-1).metadata.generation]).toEqual(["", 1]);
  const objects = [
    "secret/demo-keyring",
    "service/demo-client",
    "service/demo-1",
    "pdb/demo",
    "secret/demo-client",
    "secret/demo-1-tls",
    "configmap/demo-state",
  ];
  await cluster.kubectl(["delete", ...objects]);
  await until("they are back", () => cluster.kubectl(["get", ...objects]), { everyMs: 1000 });
  await cluster.expectWhole(3);
  expect(cluster.runs).toEqual(runs);

  await cluster.patch({ paused: true, replicas: 4 });
  await cluster.shows("Progressing", "Paused");
  const [follower = ""] = cluster.followers;
  await cluster.kubectl(["delete", "pod", follower]);
  await cluster.shows("Ready", "MemberUnhealthy", /it has no Pod. It is not repaired while spec.paused is true/);
  await cluster.passes(3);
  expect([cluster.pods.length, (await cluster.names("PersistentVolumeClaim")).length]).toEqual([2, 3]);
  await cluster.patch({ paused: false });
  await cluster.expectWhole(4);
});

scenario("objects of other owners are never touched", async (s) => {
  const cluster = await s.handle();
  const pvc = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await cluster.kubectl(["create", "-f", "-"], {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "demo-0" },
    spec: pvc,
  });
  await cluster.kubectl(["create", "service", "clusterip", "demo-web", "--tcp=80"]);
  await cluster.apply({ replicas: 1, services: [{ name: "web" }], terminationPolicy: "Delete" });
  await cluster.reaches("serves", ({ readyReplicas }) => readyReplicas === 1);
  await cluster.shows("Ready", "ApplyResourcesFailed", /a Service named demo-web exists and is not this cluster's/);
  expect(Object.keys(cluster.ids)).toEqual(["demo-1"]);
  await cluster.kubectl(["delete", "etcd", "demo"]);
  expect((await cluster.get("Service", "demo-web")).spec.ports[0].port).toBe(80);
  expect((await cluster.get("PersistentVolumeClaim", "demo-0")).metadata.deletionTimestamp).toBeUndefined();
});
