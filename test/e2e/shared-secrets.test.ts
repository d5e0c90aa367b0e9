/** No slip gives one cluster the keys of another, or those of the operator. */
import { expect } from "@jest/globals";
import { opensslAuthority } from "../authorities.js";
import type { TestCluster } from "./support/cluster.js";
import { scenario } from "./support/scenario.js";
import { https } from "./support/tls.js";

/** Whether a member of `cluster` accepts the client certificate of `other`. */
async function acceptsClientOf(cluster: TestCluster, other: TestCluster) {
  const [endpoint, theirs] = [await cluster.endpoint(cluster.status.leader), await other.endpoint()];
  const credentials = { ...theirs.credentials!, ca: endpoint.credentials!.ca };
  return https({ ...endpoint, credentials }).then(
    ({ code }) => code === 200,
    () => false,
  );
}

scenario("Secrets and Pods that are copied to another namespace give no way into either cluster", async (s) => {
  const spec = { replicas: 1, auth: { enabled: true, users: [{ name: "app", method: "Password" }] } };
  const original = await s.cluster(spec);
  await original.has("UsersReady", "UsersApplied");
  const copy = await s.handle("demo", await s.makeNamespace());
  for (const { metadata, type, data } of await original.list("Secret")) {
    const { name, labels, annotations } = metadata;
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name, labels, annotations }, type, data };
    await copy.kubectl(["create", "-f", "-"], secret);
  }
  await copy.apply(spec);
  await copy.ready();
  await copy.has("UsersReady", "UsersApplied");

  const pairs = [
    [copy, copy],
    [copy, original],
    [original, copy],
  ] as const;
  expect(await Promise.all(pairs.map(([cluster, other]) => acceptsClientOf(cluster, other)))).toEqual([
    true,
    false,
    false,
  ]);
  const privateValues = async (cluster: TestCluster) =>
    (await cluster.list("Secret")).flatMap(({ data }) =>
      Object.keys(data).flatMap((key) => (/\.key$|^password$|^keyring/.test(key) ? data[key] : [])),
    );
  const theirs = await privateValues(original);
  expect((await privateValues(copy)).filter((value) => theirs.includes(value))).toHaveLength(0);
  expect((await copy.said("CopiedSecretReplaced")).join()).toContain(
    `demo-ca was copied from the namespace ${s.namespace}`,
  );

  const { metadata, spec: podSpec } = original.pod("demo-0");
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "demo-1", labels: metadata.labels }, spec: podSpec };
  await expect(copy.kubectl(["create", "--dry-run=server", "-f", "-"], pod)).rejects.toThrow(
    "a copy of an etcd member in another namespace",
  );
});

scenario("a provided CA signs for one cluster, unless its Secret says that it is shared", async (s) => {
  const [first, second] = [await s.handle("first"), await s.handle("second")];
  const abroad = await s.handle("demo", await s.makeNamespace());
  const ca = await opensslAuthority("company");
  const spec = { replicas: 1, tls: { mode: "Provided", caSecretName: "company" } };
  for (const cluster of [first, second]) await cluster.apply(spec);
  await first.putSecret("company", ca);
  await second.has("Ready", "CAInvalid", /The cluster first uses the CA in the Secret company/);
  await first.ready();
  await abroad.putSecret("company", ca);
  await abroad.apply(spec);
  await abroad.has("Ready", "CAInvalid", /A cluster in another namespace uses the CA/);
  expect([second.podHistory, abroad.podHistory]).toEqual([[], []]);

  await first.kubectl(["annotate", "secret", "company", "etcd.quorate.dev/shared-ca=true"]);
  await second.ready();
  expect(await acceptsClientOf(second, first)).toBe(true);
});

scenario("an operator starts no member, shipper or Job under its own service account", async (s) => {
  const { kubectl } = await s.handle();
  await kubectl(["create", "serviceaccount", "operator"]);
  await kubectl(["create", "serviceaccount", "other"]);
  await kubectl(["create", "role", "operator", "--verb=create", "--resource=pods,jobs"]);
  await kubectl(["create", "rolebinding", "operator", "--role=operator", `--serviceaccount=${s.namespace}:operator`]);
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  const template = (label: string, serviceAccountName: string) => ({
    metadata: { name: "a", labels: { [`etcd.quorate.dev/${label}`]: "a" } },
    spec: { serviceAccountName, restartPolicy: "Never", containers: [{ name: "a", image: "a", securityContext }] },
  });
  const workloads = (account: string) => [
    ...["member", "shipper-of"].map((label) => ({ apiVersion: "v1", kind: "Pod", ...template(label, account) })),
    { apiVersion: "batch/v1", kind: "Job", metadata: { name: "a" }, spec: { template: template("job-of", account) } },
  ];
  const create = (workload: object) =>
    kubectl([`--as=system:serviceaccount:${s.namespace}:operator`, "create", "--dry-run=server", "-f", "-"], workload);
  for (const workload of workloads("other")) expect(await create(workload)).toContain("created");
  for (const workload of workloads("operator"))
    await expect(create(workload)).rejects.toThrow("the operator's own service account");
});
