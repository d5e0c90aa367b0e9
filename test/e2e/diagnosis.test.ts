import { expect } from "@jest/globals";
import { CLUSTERS } from "../../src/api/names.js";
import { freeze, processOf, slowDisk } from "../../tools/lab/faults.js";
import { until } from "../../tools/lab/until.js";
import { backUp, bucketFor } from "./support/backups.js";
import type { TestCluster } from "./support/cluster.js";
import { fill } from "./support/fill.js";
import { api } from "./support/kube.js";
import { enforceNetworkPolicies } from "./support/network-policies.js";
import { pluginIn } from "./support/plugin.js";
import { scenario } from "./support/scenario.js";
import { twoNamespaces } from "./support/sites.js";

const asJSON = async ({ namespace }: TestCluster, command: string, ...args: string[]) =>
  JSON.parse(await pluginIn(namespace)([command, "demo", "-o", "json", ...args]));

/** A diagnosis has a deadline, so on a starved machine it may leave something unread. It must then say so. */
const completeDiagnosis = (cluster: TestCluster, ...args: string[]) =>
  until("a diagnosis reads everything", async () => {
    const diagnosis = await asJSON(cluster, "diagnose", ...args);
    if (diagnosis.unread.length > 0) expect(diagnosis.result).not.toBe("NoProblemFound");
    return diagnosis.unread.length === 0 && diagnosis;
  });

const finding = ({ findings }, reason: string) => findings.find((each) => each.reason === reason);

/** Returns the flag that acts as a user with these verbs on these resources, who may also read the cluster. */
async function userWith(cluster: TestCluster, name: string, rights: Record<string, string[]>) {
  const rules = [
    { apiGroups: ["etcd.quorate.dev"], resources: ["etcdclusters"], verbs: ["get"] },
    ...Object.entries(rights).map(([resource, verbs]) => ({ apiGroups: [""], resources: [resource], verbs })),
  ];
  const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", metadata: { name }, rules };
  await cluster.kubectl(["create", "-f", "-"], role);
  await cluster.kubectl(["create", "rolebinding", name, `--role=${name}`, `--user=${name}`]);
  await until(`${name} has its rights`, () => cluster.kubectl(["get", CLUSTERS, "demo", `--as=${name}`]));
  return `--as=${name}`;
}

scenario("usage names the prefix that fills the database, and diagnose a slow disk", async (s) => {
  const cluster = await s.cluster({ replicas: 1, maintenance: { quota: "64Mi" } });
  const plugin = pluginIn(s.namespace);
  await fill(cluster, (n) => `/team-a/blobs/${n}`, 16);
  await cluster.put("/odd\x1b[2J/key", "a-secret-value");
  await cluster.use(async (client) => {
    for (let n = 0; n < 20; n++) {
      await client.put(`/locks/${n}`).value("a-secret-value");
      await client.delete().key(`/locks/${n}`);
    }
  });
  const text = await plugin(["usage", "demo"]);
  expect(text).toMatch(/Most bytes.*\n.*\n +100% +8Mi +16 +16 +\/team-a\/blobs\/\n/);
  expect(text).toMatch(/Most recent writes.*\n.*\n.* 20 +20 +\/locks\/\n/);
  expect(text).toContain(String.raw`"/odd\x1b[2J/"`);
  expect(text).not.toContain("a-secret-value");

  await s.workload(cluster);
  s.finally(await slowDisk(cluster.pod("demo-0")));
  expect(finding(await completeDiagnosis(cluster), "SlowDisk")).toMatchObject({
    members: ["demo-0"],
    evidence: expect.arrayContaining([expect.stringMatching(/log syncs in \d s took over 128ms/)]),
  });

  await cluster.reaches("shows its share of the quota", ({ quotaUsed }) => parseInt(quotaUsed) >= 11);
  expect(await cluster.kubectl(["get", CLUSTERS, "-o", "wide"])).toMatch(
    /HEALTHY +QUOTA-USED +LAST-BACKUP\n.* (True|False) +\d\d%/,
  );
  expect(JSON.stringify(cluster.status)).not.toMatch(/team-a|locks/);
  const pods = () => api.list({ kind: "Pod", namespace: s.namespace }, { labelSelector: "etcd.quorate.dev/job-of" });
  await until("the Pod of usage is gone", async () => (await pods()).items.length === 0);
});

scenario("diagnose works under a NetworkPolicy, with a member that hangs, without a quorum, and stopped", async (s) => {
  const cluster = await s.cluster();
  await cluster.pause();
  expect(await asJSON(cluster, "usage")).toMatchObject({ role: "follower", total: { keys: 0 } });
  // This keeps out everything but the members, and so the operator and the API server too.
  const members = { podSelector: { matchLabels: { "etcd.quorate.dev/cluster": "demo" } } };
  const spec = { ...members, policyTypes: ["Ingress"], ingress: [{ from: [members] }] };
  await api.create("NetworkPolicy", { metadata: { namespace: s.namespace, name: "members-only" }, spec } as any);
  await enforceNetworkPolicies(s);
  const sound = await completeDiagnosis(cluster);
  expect(sound.members.map(({ role }) => role).sort()).toEqual(["follower", "follower", "leader"]);
  for (const member of sound.members)
    expect(member).toMatchObject({ peerRoundTripSeconds: expect.any(Number), memoryBytes: expect.any(Number) });
  await cluster.kubectl(["delete", "networkpolicy", "members-only"]);

  const hung = cluster.followers;
  const pids = await Promise.all(hung.map((name) => processOf(cluster.pod(name))));
  const thaws = [freeze(pids[0])];
  s.finally(() => Promise.allSettled(thaws.map(async (thaw) => thaw())));
  const degraded = await s.timed("diagnose with a member that hangs", completeDiagnosis(cluster));
  expect(finding(degraded, "MemberUnhealthy").members).toEqual([hung[0]]);

  thaws.push(freeze(pids[1]));
  const { findings } = await s.timed("diagnose without a quorum", completeDiagnosis(cluster));
  expect(findings[0]).toMatchObject({
    reason: "Unavailable",
    severity: "Critical",
    members: expect.arrayContaining(hung),
  });
  expect(await s.timed("usage without a quorum", asJSON(cluster, "usage"))).toMatchObject({ total: { keys: 0 } });
  expect(JSON.parse(await pluginIn(s.namespace)(["report", "demo"])).diagnosis.result).toBe("ProblemsFound");

  for (const thaw of thaws.splice(0)) await thaw();
  await cluster.patch({ paused: false });
  await cluster.stop();
  expect(await pluginIn(s.namespace)(["diagnose", "demo"])).toContain("it is stopped");
  await expect(asJSON(cluster, "usage")).rejects.toThrow("demo has no Pod");
});

scenario("usage logs in with the rights of etcdctl, and diagnose says what it may not read", async (s) => {
  const cluster = await s.handle();
  const { s3 } = await bucketFor(cluster);
  await cluster.apply({
    replicas: 1,
    tls: { mode: "Disabled" },
    auth: { enabled: true },
    backup: { destination: { s3 } },
  });
  await cluster.has("UsersReady", "UsersApplied");
  await cluster.put("/app/a");
  const etcdctl = await userWith(cluster, "on-call", {
    pods: ["create", "get", "list", "watch", "delete"],
    "pods/exec": ["create", "get"],
  });
  expect(await asJSON(cluster, "usage", etcdctl, "--prefix=/app/")).toMatchObject({
    total: { keys: 1 },
    recent: { total: { puts: 1 } },
  });
  await expect(asJSON(cluster, "usage", "--depth=0")).rejects.toThrow("--depth needs a whole number");

  const blind = await asJSON(cluster, "diagnose", await userWith(cluster, "reader", {}));
  expect(blind.result).not.toBe("NoProblemFound");
  expect(blind.unread.join("\n")).toMatch(/The metrics of demo-0: .*The Pods: .*The log of demo-0: .*forbidden/s);
  const proxy = await userWith(cluster, "proxy", { pods: ["get", "list"], "pods/log": ["get"], "pods/proxy": ["get"] });
  expect((await completeDiagnosis(cluster, proxy)).members).toMatchObject([{ state: "Measured", role: "leader" }]);

  const { completionTime } = await backUp(cluster, "first");
  await cluster.reaches("shows its last backup", ({ lastBackupTime }) => lastBackupTime === completionTime);
  expect(await cluster.kubectl(["get", CLUSTERS, "-o", "wide"])).toMatch(/% +\d+[ms]\w*\n/);
});

scenario("diagnose leaves the other site's members to that site, and misses nothing for that", async (s) => {
  const sites = await twoNamespaces(s);
  await sites.create({ replicas: 1 });
  await sites.join({ replicas: 1, site: { role: "Standby" } });
  await sites.west.ready();
  await sites.east.reaches("has a standby", ({ standby }) => standby?.connected);
  const [east, west] = await Promise.all([completeDiagnosis(sites.east), completeDiagnosis(sites.west)]);
  expect(east.notes).toContain("To measure demo-west-0, run diagnose in the other site.");
  expect(west.notes).toContain("To measure demo-east-0, run diagnose in the other site.");
  for (const each of [east, west]) expect(finding(each, "Unavailable")).toBeUndefined();
});
