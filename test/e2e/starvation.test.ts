/** Work that keeps failing must not keep a repair from happening. */
import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { hang, installWebhook, patched } from "./support/admission.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { fill } from "./support/fill.js";
import { scenario } from "./support/scenario.js";

/** Deletes a follower's Pod, and gives the milliseconds from its disappearance until there is a new one. */
async function recreation(cluster: TestCluster) {
  const [member] = cluster.followers;
  const { uid } = cluster.pod(member).metadata;
  await cluster.kubectl(["delete", "pod", member, "--wait=false"]);
  const look = { everyMs: 10 };
  await until("the Pod is gone", () => cluster.pod(member)?.metadata.uid !== uid, look);
  const start = Date.now();
  await until("there is a new Pod", () => cluster.pod(member), look);
  const ms = Date.now() - start;
  await until("it takes clients", () => cluster.pod(member).metadata.labels["etcd.quorate.dev/serving"]);
  return ms;
}

scenario("a voter's Pod is recreated while a webhook for Services hangs", async (s) => {
  const { cluster, workload } = await s.busyCluster();
  s.note("A Pod is recreated", await recreation(cluster));
  await cluster.ready();

  const webhook = await installWebhook(s, { resources: ["services"], operations: ["CREATE", "UPDATE"] }, hang);
  await cluster.patch({ inheritedMetadata: { labels: { team: "a" } } });
  await until("a write hangs", () => webhook.requests.length > 0);
  s.note("The same, while a webhook for Services hangs", await recreation(cluster));
  await cluster.has("ApplyResources", "ApplyResourcesFailed", /Apply Service demo-client/);
  expect(cluster.pods.map(({ metadata }) => metadata.labels.team)).toEqual(["a", "a", "a"]);

  await webhook.remove();
  await cluster.expectWhole(3);
  expect((await cluster.list("Service")).map(({ metadata }) => metadata.labels.team)).toEqual(["a", "a", "a", "a"]);
  await workload.expectNothingLost();
});

scenario("a label that a webhook keeps rewriting is written less and less often, and stops no join", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const rewrite = () => patched([{ op: "add", path: "/metadata/labels/app.kubernetes.io~1component", value: "other" }]);
  const webhook = await installWebhook(s, { resources: ["services"], operations: ["CREATE", "UPDATE"] }, rewrite);
  await cluster.patch({ replicas: 3, inheritedMetadata: { labels: { team: "a" } } });
  await cluster.has("ApplyResources", "ApplyResourcesFailed", /"Apply Service demo-client" keeps being undone/);
  await cluster.reaches("has grown", ({ ready }) => ready === "3/3");
  await cluster.passes(20);
  // Ten writes show the problem, and the next eight take three minutes.
  expect(webhook.requests.filter(({ name }) => name === "demo-client").length).toBeLessThan(25);

  await webhook.remove();
  await cluster.patch({ inheritedMetadata: { labels: { team: "b" } } });
  await cluster.expectWhole(3);
});

scenario("a full database heals while a ResourceQuota blocks a rollout", async (s) => {
  const requests = (cpu: string) => ({ resources: { requests: { cpu, memory: "64Mi" } } });
  const cluster = await s.cluster({ ...requests("10m"), maintenance: { quota: "24Mi" } });
  await cluster.kubectl(["create", "quota", "tight", "--hard=requests.cpu=35m"]);
  await cluster.kubectl(["wait", "quota/tight", "--for=jsonpath={.status.used}"]);
  const { runs } = cluster;
  await cluster.patch(requests("50m"));
  await cluster.has("ApplyResources", "ApplyResourcesFailed", /Restart demo-.*exceeded quota/);

  await fill(cluster, () => "churn", Infinity, 1 / 16);
  await cluster.says("AlarmCleared");
  await cluster.put("healed");
  await cluster.reaches("has no alarm", ({ alarms }) => !alarms);
  expect(await cluster.said("Defragmented")).toHaveLength(3);
  expect([cluster.runs, conditionIn(cluster.status, "Ready").reason]).toEqual([runs, "ApplyResourcesFailed"]);
});
