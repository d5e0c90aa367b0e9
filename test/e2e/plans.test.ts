/** `kubectl quorate plan`, and the warnings at `kubectl apply`. */
import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import type { TestCluster } from "./support/cluster.js";
import { pluginIn } from "./support/plugin.js";
import { scenario } from "./support/scenario.js";
import { twoNamespaces, type TestSite } from "./support/sites.js";

const object = (kind: string, name: string, spec: object) => ({
  apiVersion: "etcd.quorate.dev/v1alpha1",
  kind,
  metadata: { name },
  spec,
});
const manifest = (spec: object) => object("EtcdCluster", "demo", spec);

function planIn({ namespace }: TestCluster, ...flags: string[]) {
  return (input: object | string, ...more: string[]) =>
    pluginIn(namespace)(
      ["plan", "-f", "-", ...flags, ...more],
      typeof input === "string" ? input : JSON.stringify(input),
    );
}

/** What a dry run of `kubectl apply` warns of. */
async function warnings(cluster: TestCluster, input: object) {
  const args = ["apply", "--dry-run=server", "--warnings-as-errors", "-f", "-"];
  return cluster.kubectl(args, input).then(
    () => "",
    ({ message }) => message.match(/Warning: .*/g)?.join("\n") ?? `It failed: ${message}`,
  );
}

scenario("plan says what a change will do and changes nothing, and kubectl apply warns of it", async (s) => {
  const cluster = await s.handle();
  const plan = planIn(cluster);
  const spec = { replicas: 1, services: [{ name: "public" }] };
  expect(await plan(manifest(spec))).toContain("Create demo-0 on etcd");
  expect(await cluster.names("EtcdCluster")).toEqual([]);
  await cluster.apply(spec);
  await cluster.ready();
  const { runs } = cluster;

  const next = { replicas: 1, options: { "snapshot-count": 5000 } };
  const [unchanged, changed, warned, silent] = await Promise.all([
    plan(manifest(spec)),
    plan(manifest(next)),
    warnings(cluster, manifest(next)),
    warnings(cluster, manifest(spec)),
    expect(plan(manifest({ replica: 1 }))).rejects.toThrow('REFUSED: unknown field "spec.replica"'),
    expect(plan(manifest({ ...spec, version: "3.8.0" }))).rejects.toThrow(/REFUSED: .*cannot go from .* straight/),
  ]);
  expect(unchanged).toMatch(/demo is unchanged.\nNo member restarts or is replaced.\n$/);
  expect(changed).toMatch(/Restart demo-0, for options. OUTAGE\n.*\nDeleted Service: demo-public.\n/);
  expect(warned).toMatch(/options restarts every member.*outage.*\n.*deletes these Services: demo-public/);
  expect(silent).toBe("");
  expect((await cluster.get("EtcdCluster", "demo")).metadata.generation).toBe(1);
  expect(await cluster.names("ControllerRevision")).toHaveLength(1);
  expect(cluster.runs).toEqual(runs);

  await cluster.apply(next);
  await cluster.reaches("has rolled out", ({ rollout }) => rollout?.state === "Succeed");
  expect(cluster.runs).not.toEqual(runs);
  expect(await cluster.names("Service")).not.toContain("demo-public");
});

const BASE = {
  replicas: 1,
  version: "3.6.17",
  options: { "snapshot-count": 5000 },
  services: [{ name: "a" }, { name: "b" }],
  auth: {
    enabled: true,
    users: [{ name: "alice" }, { name: "bob" }],
    grants: [{ namespaces: ["x", "y"], prefix: "/t/$(namespace)/" }],
  },
};

const HARMLESS = [
  { version: "v3.6.17", options: { "snapshot-count": "5000" }, storage: { storageClassName: null } },
  {
    podTemplate: { metadata: { labels: { team: "a" } }, spec: { containers: [] } },
    tls: { plaintextClients: "Refused" },
  },
  { replicas: 3, paused: true, rollout: { method: "Replace" }, storage: { maxSize: "64Gi" } },
  { services: [{ name: "b" }, { name: "c", fullName: "demo-a" }], placement: { leaderNodeSelector: { a: "b" } } },
  {
    auth: {
      ...BASE.auth,
      users: [{ name: "carol" }, ...BASE.auth.users],
      grants: [{ namespaces: ["y", "x"], prefix: "/t/" }],
    },
  },
  { resources: { requests: { cpu: "200m", memory: "512Mi" } } },
];

const WARNED: [object, RegExp][] = [
  [{ version: "3.7.5", replicas: 3 }, /change of version restarts every member\. For/],
  [{ version: "3.7.5", rollout: { method: "Replace" } }, /change of version replaces every member and its PVC\./],
  [{ storage: { size: "4Gi" } }, /storage.size replaces every member/],
  [{ storage: { size: "16Gi" } }, /storage.size restarts every member.*outage/],
  [{ storage: { storageClassName: "fast" } }, /replaces every member and its PVC, unless their PVCs have that class/],
  [{ resources: { requests: { memory: "128Mi" } } }, /resources restarts every member/],
  [
    { podTemplate: { spec: { priorityClassName: "a" } }, maintenance: { quota: "1Gi" } },
    /podTemplate.spec, maintenance.quota restarts/,
  ],
  [{ tls: { plaintextClients: "Allowed" } }, /tls.plaintextClients restarts/],
  [
    { resources: { requests: { cpu: "1", memory: "1Gi" } }, rollout: { method: "Replace" } },
    /resources replaces every member/,
  ],
  [
    { resources: { requests: { cpu: "100m", memory: "256Mi" }, limits: { cpu: "1" } } },
    /resources restarts every member/,
  ],
  [{ replicas: 0 }, /stops the cluster/],
  [{ services: [] }, /deletes these Services: demo-a, demo-b/],
  [{ auth: { ...BASE.auth, users: [{ name: "bob" }] } }, /deletes these users and their Secrets: alice\./],
  [{ auth: { ...BASE.auth, grants: [{ namespaces: ["x"], prefix: "/t/$(namespace)/" }] } }, /in these namespaces: y\./],
  [{ auth: {} }, /turns authentication off.*alice, bob/s],
];

scenario("kubectl apply warns of restarts, replacements, outages and deletions, and of nothing harmless", async (s) => {
  const cluster = await s.cluster(BASE);
  for (const change of HARMLESS)
    expect([change, await warnings(cluster, manifest({ ...BASE, ...change }))]).toEqual([change, ""]);
  for (const [change, words] of WARNED)
    expect(await warnings(cluster, manifest({ ...BASE, ...change }))).toMatch(words);

  const source = { clusterName: "demo", clusterID: cluster.status.clusterID, source: { backupName: "monday" } };
  const keys = { ...source, prefix: "/a/" };
  expect(await warnings(cluster, object("EtcdRestore", "r", source))).toContain("replaces all data of demo");
  expect(await warnings(cluster, object("EtcdKeyRestore", "r", keys))).toContain("overwrites and deletes keys of demo");
  expect(await warnings(cluster, object("EtcdKeyRestore", "r", { ...keys, dryRun: true }))).toBe("");
});

scenario("kubectl apply warns when it removes the windows that a rollout waits for", async (s) => {
  const opens = new Date(Date.now() + 3 * 86_400_000);
  const maintenance = { windows: [{ schedule: `0 0 ${opens.getUTCDate()} ${opens.getUTCMonth() + 1} *` }] };
  const cluster = await s.cluster({ replicas: 1, maintenance });
  expect(await warnings(cluster, manifest({ replicas: 1 }))).toBe("");

  const changed = { replicas: 1, options: { "snapshot-count": 5000 } };
  await cluster.apply({ ...changed, maintenance });
  await cluster.reaches("waits", ({ rollout }) => rollout?.message.includes("waits for a maintenance window"));
  expect(await warnings(cluster, manifest(changed))).toMatch(/rollout that waits for one starts now\. .*outage/);
  expect(await warnings(cluster, manifest({ replicas: 1 }))).toMatch(/starts now, unless this change undoes it/);
  expect(await warnings(cluster, manifest({ ...changed, maintenance, paused: true }))).toBe("");
});

scenario("kubectl apply warns when a site gives up its members or its voters", async (s) => {
  const withRole = (role: string) => ({ replicas: 1, site: { name: "east", role, expose: { type: "ClusterIP" } } });
  const cluster = await s.cluster(withRole("Voter"));
  expect(await warnings(cluster, manifest(withRole("Leaving")))).toMatch(/Leaving .* their volumes deleted\.$/);
  expect(await warnings(cluster, manifest(withRole("Standby")))).toMatch(/Standby .* takes no clients\.$/);
  await cluster.apply(withRole("Leaving"));
  for (const role of ["Leaving", "Voter"])
    expect(await warnings(cluster, manifest({ ...withRole(role), paused: true }))).toBe("");
});

scenario("plan and kubectl apply say what replicas: 0 does in each of two sites", async (s) => {
  const sites = await twoNamespaces(s);
  const { east, west } = sites;
  const scaledToZero = async (site: TestSite) => {
    const { spec } = JSON.parse(await site.kubectl(["get", "etcdcluster/demo", "-o", "json"]));
    const input = manifest({ ...spec, replicas: 0, services: [] });
    const { outage, objects } = JSON.parse(await planIn(site, "-o", "json")(input));
    return { outage, deleted: objects[0].deleted.map(({ name }) => name), warned: await warnings(site, input) };
  };
  await sites.create({ replicas: 2, services: [{ name: "public" }] });
  await sites.join({ replicas: 1 });
  await until("west votes", () => [east, west].every((site) => site.view(west)?.healthyVoters === 1));
  expect(await scaledToZero(west)).toMatchObject({
    outage: false,
    warned: expect.stringMatching(/^Warning: [^\n]* removes this site's members\. [^\n]*$/),
  });
  expect(await scaledToZero(east)).toEqual({
    outage: false,
    deleted: ["demo-public"],
    warned: expect.stringContaining("stops the cluster once the other site has no voters"),
  });

  await west.setRole("Standby");
  await east.reaches("has a standby", ({ standby }) => standby?.connected && east.view(west)?.voters === 0);
  expect(await scaledToZero(east)).toMatchObject({
    outage: true,
    warned: expect.stringContaining("stops the cluster. That is an outage"),
  });
});

scenario("plan reads files as people have them, and names what is lost or refused", async (s) => {
  const cluster = await s.cluster(BASE);
  const plan = planIn(cluster);
  const source = { clusterName: "demo", clusterID: cluster.status.clusterID, source: { backupName: "monday" } };
  const documents = [
    { apiVersion: "example.com/v1", kind: "Unknown", metadata: { name: "a" } },
    {
      apiVersion: "v1",
      kind: "List",
      items: [manifest({ ...BASE, auth: { ...BASE.auth, users: [{ name: "bob" }] } })],
    },
    object("EtcdRestore", "all", source),
    object("EtcdKeyRestore", "some", { ...source, prefix: "/a/" }),
  ];
  const file = `\uFEFF# Source: chart\r\n${documents.map((each) => `---\r\n${JSON.stringify(each)}\r\n`).join("")}---\r\n`;
  expect(JSON.parse(await plan(file, "-o", "json"))).toMatchObject({
    refused: false,
    outage: true,
    losesData: true,
    skipped: 1,
    objects: [
      { apply: "Update", steps: [], deleted: [{ kind: "User", name: "alice" }] },
      { apply: "Create", losses: [expect.stringContaining("after the backup monday is lost")] },
      { apply: "Create", losses: [expect.stringContaining('under "/a/"')] },
    ],
  });

  const elsewhere = { ...manifest(BASE), metadata: { name: "demo", namespace: "default" } };
  const privileged = { spec: { containerSecurityContext: { allowPrivilegeEscalation: true } } };
  const refusals: [object | string, RegExp][] = [
    ["", /It is empty/],
    [{ ...manifest(BASE), metadata: null }, /EtcdCluster without a name is refused/],
    [elsewhere, /namespace from the provided object "default" does not match/],
    [manifest({ ...BASE, tls: { mode: "Disabled" } }), /REFUSED: .*TLS cannot be turned off/],
    [manifest({ ...BASE, podTemplate: privileged }), /REFUSED: .*violates PodSecurity/],
    [object("EtcdRestore", "old", { ...source, clusterID: "ab" }), /REFUSED: It would fail: spec.clusterID is ab/],
  ];
  for (const [input, words] of refusals) await expect(plan(input)).rejects.toThrow(words);
});

scenario("plan gives the order of the restarts to a user who may only view, and patch the EtcdCluster", async (s) => {
  const cluster = await s.cluster({ replicas: 3 });
  const kinds =
    "configmaps,controllerrevisions.apps,networkpolicies.networking.k8s.io,persistentvolumeclaims,pods,poddisruptionbudgets.policy,services";
  await cluster.kubectl(["create", "role", "view", "--verb=list", `--resource=${kinds}`]);
  await cluster.kubectl(["create", "role", "patch", "--verb=get,patch", "--resource=etcdclusters.etcd.quorate.dev"]);
  for (const role of ["view", "patch"])
    await cluster.kubectl(["create", "rolebinding", role, `--role=${role}`, "--user=ci"]);
  const next = { replicas: 3, podTemplate: { spec: { env: [{ name: "GOGC", value: "90" }] } } };
  const output = await until("the roles apply", () => planIn(cluster, "--as=ci", "-ojson")(manifest(next)));
  const [{ steps, unknowns }] = JSON.parse(output).objects;
  expect(unknowns).toEqual([expect.stringContaining("Kubernetes may refuse the members' new Pods")]);

  await cluster.apply(next);
  await cluster.reaches("has rolled out", ({ rollout }) => rollout?.state === "Succeed");
  const byAge = cluster.pods
    .map(({ metadata }) => metadata)
    .sort((a, b) => a.creationTimestamp.localeCompare(b.creationTimestamp));
  const restarts = byAge.map(({ name }) => ({ action: "Restart", member: name, outage: false }));
  expect(steps).toMatchObject([{ action: "CheckOptions" }, ...restarts]);
});
