/** Admission webhooks that rewrite, refuse or drop what quorate writes. */
import { expect } from "@jest/globals";
import { processOf } from "../../tools/lab/faults.js";
import { until } from "../../tools/lab/until.js";
import { hang, installWebhook, patched } from "./support/admission.js";
import { scenario } from "./support/scenario.js";

const POD_UPDATES = { resources: ["pods"], operations: ["UPDATE"] };
const ALLOWED = { allowed: true };

const isPinned = ({ spec }) => spec.containers[0].image.includes("sha256:");

/** Pins the image to its ID, much as policy engines pin digests. It is the same program under another name. */
function pinImage(pod) {
  const value = pod.status?.containerStatuses?.[0]?.imageID;
  return value && !isPinned(pod) ? patched([{ op: "replace", path: "/spec/containers/0/image", value }]) : ALLOWED;
}

const restartCounts = (cluster) => cluster.runs.map(([, , restarts]) => restarts);

scenario("a label that makes a webhook rewrite the image restarts the members one at a time", async (s) => {
  const { cluster, workload } = await s.busyCluster();
  const { runs, ids } = cluster;
  await installWebhook(s, POD_UPDATES, pinImage);
  const since = cluster.podMoments.length;
  await cluster.patch({ podTemplate: { metadata: { labels: { team: "a" } } } });
  await cluster.shows("Progressing", "RollingOut", /a mutating webhook rewrites the image of the container etcd/);
  await until("every member has restarted", () => restartCounts(cluster).every((count) => count > 0));
  await cluster.expectWhole(3);

  expect(cluster.pods.map(({ metadata }) => metadata.labels.team)).toEqual(["a", "a", "a"]);
  expect([cluster.runs, cluster.ids]).toEqual([runs.map(([name, uid]) => [name, uid, 1]), ids]);
  const isRestarting = ({ spec, status: { containerStatuses } }) =>
    isPinned({ spec }) && !(containerStatuses[0].restartCount > 0 && containerStatuses[0].ready);
  expect(Math.max(...cluster.podMoments.slice(since).map((pods) => pods.filter(isRestarting).length))).toBe(1);
  await cluster.says("LeaderMoved");
  await workload.expectNothingLost();
});

scenario("under a webhook that rewrites the image, a cluster is created and its canary passes", async (s) => {
  await installWebhook(s, POD_UPDATES, pinImage);
  const rollout = { canary: { promotion: { auto: false } } };
  const cluster = await s.cluster({ replicas: 1, rollout });
  await cluster.patch({ version: "3.7.5" });
  await cluster.has("Progressing", "AwaitingPromotion");
  // The webhook acts only once the kubelet has reported the image's ID, which may be after a Pod's first patches.
  await cluster.patch({ podTemplate: { metadata: { labels: { team: "a" } } } });
  await until("both members have restarted", () => restartCounts(cluster).every((count) => count > 0));
  await cluster.reaches("has both back", ({ members }) => members.every(({ lag }) => lag === 0));
  await cluster.request("promote", "demo-1");
  await cluster.says("CanaryPromoted");
  expect(await cluster.said("RolloutRolledBack")).toEqual([]);
});

scenario("a crashed Pod is recreated while a webhook hangs on every update of a Pod", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const { uid } = cluster.pod("demo-0").metadata;
  const webhook = await installWebhook(s, POD_UPDATES, hang);
  await until("the Pod is recreated", async () => {
    const pod = cluster.pod("demo-0");
    if (pod?.metadata.uid !== uid) return pod;
    // It is killed each time that it runs, so that the kubelet backs off.
    await processOf(pod).then(
      (pid) => process.kill(pid, "SIGKILL"),
      () => undefined,
    );
    return undefined;
  });
  await cluster.has("ApplyResources", "ApplyResourcesFailed", /LabelPod demo-0.*webhook/);
  await webhook.remove();
  await cluster.expectWhole(1);
});

scenario("status names the fields that the API server drops, and their writes back off", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const fields = ["trafficDistribution", "volumeAttributesClassName"];
  const rule = { resources: ["services", "persistentvolumeclaims"], operations: ["CREATE", "UPDATE"] };
  const webhook = await installWebhook(s, rule, ({ spec }) =>
    patched(fields.filter((field) => field in spec).map((field) => ({ op: "remove", path: `/spec/${field}` }))),
  );
  await cluster.patch({
    storage: { volumeAttributesClassName: "gold" },
    services: [{ name: "near", trafficDistribution: "PreferClose" }],
  });
  for (const field of fields)
    await cluster.has("ApplyResources", "ApplyResourcesFailed", new RegExp(`API server drops spec\\.${field}`));
  await cluster.passes(20);
  expect(webhook.requests.length).toBeLessThan(50);

  await webhook.remove();
  await cluster.has("Progressing", "VolumeExpansion", /demo-0 does not have the VolumeAttributesClass gold/);
  await cluster.ready();
});
