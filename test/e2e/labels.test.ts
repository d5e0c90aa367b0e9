/** People and tools that edit the labels, annotations and records of a cluster's objects. */
import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { conditionIn } from "./support/cluster.js";
import { scenario } from "./support/scenario.js";

const HELM = ["--overwrite", "app.kubernetes.io/managed-by=Helm"];
const KEPT = ["PersistentVolumeClaim", "Secret", "ConfigMap", "ControllerRevision"] as const;

scenario("relabelled objects and edited records are put right, and no member leaves or restarts", async (s) => {
  const { cluster, workload } = await s.busyCluster({ repair: { unhealthyTimeoutSeconds: 3600 } });
  const { ids, runs } = cluster;
  const labelled = async () =>
    cluster.kubectl([
      "get",
      "pvc,pods,services,secrets,configmaps,controllerrevisions,pdb",
      "-l",
      "app.kubernetes.io/managed-by=quorate",
      "-o",
      "name",
    ]);
  const before = await labelled();

  // Without its Pod, a member whose claim is not in the cache looks lost.
  const [follower = ""] = cluster.followers;
  await cluster.pause();
  await cluster.kubectl(["label", "pvc", "--all", ...HELM]);
  await cluster.kubectl(["delete", "pod", follower]);
  await cluster.patch({ paused: false });
  await cluster.expectWhole(3);
  expect(cluster.ids).toEqual(ids);
  const after = cluster.runs;
  expect(after.filter(([name]) => name !== follower)).toEqual(runs.filter(([name]) => name !== follower));

  await cluster.pause();
  await cluster.kubectl([
    "label",
    "pvc,pods,services,secrets,configmaps,controllerrevisions,pdb",
    "-l",
    cluster.selector,
    ...HELM,
  ]);
  const annotate = (pvc: string, ...pairs: string[]) =>
    cluster.kubectl(["annotate", "--overwrite", "pvc", pvc, ...pairs.map((pair) => `etcd.quorate.dev/${pair}`)]);
  await annotate("demo-0", "member-id=abc");
  await annotate("demo-1", "cluster-id=abc");
  await annotate("demo-2", "retired=demo-0");
  await cluster.patch({ paused: false });
  await until("every label is back", async () => (await labelled()) === before, { everyMs: 1000 });
  await cluster.expectWhole(3);
  const records = (await cluster.list("PersistentVolumeClaim")).map(({ metadata: { annotations } }) =>
    ["member-id", "cluster-id", "retired"].map((key) => annotations[`etcd.quorate.dev/${key}`]),
  );
  expect(records).toEqual(Object.values(ids).map((id) => [id, cluster.status.clusterID, undefined]));
  expect([cluster.ids, cluster.runs, await cluster.said("MemberRemoved")]).toEqual([ids, after, []]);
  await workload.expectNothingLost();
});

scenario("no second cluster is bootstrapped while a relabelled claim holds the first", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const { clusterID } = cluster.status;
  await cluster.put("kept", "yes");
  await cluster.pause();
  await cluster.kubectl(["label", "pvc/demo-0", "configmap/demo-state", ...HELM]);
  await cluster.kubectl(["delete", "pod/demo-0", "configmap/demo-state"]);
  await cluster.patch({ paused: false });
  await cluster.ready();
  expect([cluster.status.clusterID, await cluster.read("kept")]).toEqual([clusterID, "yes"]);

  // Nothing but the claim itself is left to tell of the member.
  await cluster.kubectl(["delete", "etcd", "demo", "--cascade=foreground"]);
  await cluster.kubectl(["delete", "configmap/demo-state", "secret/demo-0-tls"]);
  await cluster.kubectl(["label", "pvc/demo-0", "etcd.quorate.dev/cluster-", "etcd.quorate.dev/member-"]);
  await cluster.apply({ replicas: 1 });
  await cluster.ready();
  expect([cluster.status.clusterID, await cluster.read("kept")]).toEqual([clusterID, "yes"]);
  expect(cluster.history.map(({ status }) => status?.reason)).not.toContain("DataLost");
});

scenario("an edited cluster ID: status says that the two disagree, and its advice heals that", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 1 });
  const [{ clusterID }, { runs }] = [cluster.status, cluster];
  const stored = (await cluster.get("ConfigMap", "demo-state")).data["ledger.json"];
  const data = { "ledger.json": stored.replace(clusterID, "abc123") };
  await cluster.kubectl(["patch", "configmap", "demo-state", "-p", JSON.stringify({ data })]);
  const status = await cluster.has(
    "Ready",
    "ClusterIDMismatch",
    new RegExp(`disagree: .* is abc123, and they report ${clusterID}`),
  );
  expect([status.clusterID, conditionIn(status, "Available").status]).toEqual([clusterID, "True"]);
  expect(JSON.stringify(cluster.history)).not.toMatch(/DataLost|delete the cluster's PVCs/);
  await workload.wrote();

  const [, advice = ""] = /"kubectl -n \S+ (.*)"/.exec(conditionIn(status, "Ready").message) ?? [];
  await cluster.kubectl(advice.split(" "));
  await cluster.expectWhole(1);
  expect([cluster.status.clusterID, cluster.runs]).toEqual([clusterID, runs]);
  await workload.expectNothingLost();
});

scenario("what has no owner is exempt from Argo CD's pruning, also if it was made without that", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const { runs } = cluster;
  const [sync, compare, keep] = [
    "argocd.argoproj.io/sync-options",
    "argocd.argoproj.io/compare-options",
    "helm.sh/resource-policy",
  ];
  const exemptions = async () => {
    const objects = (await Promise.all(KEPT.map((kind) => cluster.list(kind)))).flat();
    const rows = objects.map(({ metadata: { labels, annotations } }) =>
      [labels["app.kubernetes.io/instance"], annotations[sync], annotations[compare], annotations[keep]].join(" "),
    );
    return [...new Set(rows)].join("\n");
  };
  expect(await exemptions()).toBe("demo Prune=false IgnoreExtraneous keep");

  await cluster.kubectl([
    "annotate",
    "--overwrite",
    KEPT.join(),
    "-l",
    cluster.selector,
    `${sync}=Validate=false`,
    `${compare}-`,
    `${keep}-`,
  ]);
  await until(
    "they are back",
    async () => (await exemptions()) === "demo Validate=false,Prune=false IgnoreExtraneous keep",
  );
  await cluster.ready();
  expect(cluster.runs).toEqual(runs);
});
