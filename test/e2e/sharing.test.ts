import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "@jest/globals";
import { secretValues } from "../../src/kube/secret.js";
import { HUB } from "../../tools/lab/network.js";
import { until } from "../../tools/lab/until.js";
import { backUp, bucketFor, grown, restore } from "./support/backups.js";
import { api, kubectl } from "./support/kube.js";
import { enforceNetworkPolicies } from "./support/network-policies.js";
import { scenario } from "./support/scenario.js";
import { authRevision, DENIED, granting, TestUser } from "./support/users.js";

scenario(
  "an EtcdUser gets its namespace's prefix and nothing else, until it is deleted or its grant goes",
  async (s) => {
    // The name of one namespace is the start of the other's.
    const other = await s.makeNamespace();
    const cluster = await s.cluster({ replicas: 1, auth: granting(s.namespace, other) });
    const [ours, theirs] = [new TestUser(cluster, s.namespace), new TestUser(cluster, other)];
    const [own, first] = await Promise.all([ours.create(), theirs.create()]);
    await theirs.canWrite(first);
    await ours.put(own);
    await expect(ours.read(own, theirs.key())).rejects.toThrow(DENIED);
    await expect(theirs.put(first, ours.key())).rejects.toThrow(DENIED);

    const [{ metadata, status }, secret] = [await theirs.get(), await theirs.secret()];
    expect(status).toMatchObject({ username: expect.stringContaining(metadata.uid), binding: { name: "app-etcd" } });
    expect(secret.type).toBe("servicebinding.io/etcd");
    expect(secretValues(secret)).toMatchObject({ type: "etcd", port: "2379", endpoint: cluster.status.endpoint });
    await cluster.reaches("counts its users", ({ grantedUsers }) => grantedUsers === 2);
    await expect(cluster.patch({ auth: { enabled: false } })).rejects.toThrow("cannot be turned off while EtcdUsers");

    await theirs.delete();
    const second = await theirs.create();
    await theirs.put(second);
    await expect(theirs.put(first)).rejects.toThrow(DENIED);

    await cluster.patch({ auth: granting(s.namespace) });
    await theirs.has("NotGranted");
    await theirs.isDenied(second);
    await ours.canWrite(own);
    const said = async () => (await cluster.said("UsersApplied")).join("\n");
    await until("an event names the user", async () => (await said()).includes(`Removed the EtcdUser ${other}/app.`));
    expect(await said()).toMatch(new RegExp(`Added the EtcdUsers? .*${other}/app`));
  },
);

scenario("an EtcdUser's permissions and Secret follow its spec, whatever its namespace does to them", async (s) => {
  const other = await s.makeNamespace();
  const cluster = await s.handle();
  for (const [prefix, words] of [
    ["/teams/$(namespace)", "separator such as / after"],
    ["/teams/$(namespace)-/", "separator such as / after"],
    ["/teams/team", "must end with a separator"],
    ["/teams/${namespace}/", "no $ except"],
  ])
    await expect(cluster.apply({ auth: { grants: [{ namespaces: [other], prefix }] } })).rejects.toThrow(words);
  await cluster.apply({ replicas: 1, auth: granting(other) });
  const [user, twin] = [new TestUser(cluster, other), new TestUser(cluster, other, "twin")];
  const endpoint = await user.create({
    permissions: [{ prefix: user.key("a/") }, { prefix: user.key("b/"), access: "Read" }],
  });
  await user.canWrite(endpoint, user.key("a/1"));
  expect(await user.read(endpoint, user.key("b/1"))).toBeNull();
  await expect(user.put(endpoint, user.key("b/1"))).rejects.toThrow(DENIED);
  await expect(user.apply({ cluster: { name: "another" } })).rejects.toThrow("cannot change");

  await user.apply({ permissions: [{ prefix: user.key("b/") }] });
  await user.has("UserReady");
  await user.put(endpoint, user.key("b/1"));
  await expect(user.put(endpoint, user.key("a/1"))).rejects.toThrow(DENIED);

  // Neither another user's Secret nor an unrelated one is overwritten.
  await user.kubectl(["create", "secret", "generic", "mine", "--from-literal=a=b"]);
  for (const secretName of ["app-etcd", "mine"]) {
    const before = await user.secret(secretName);
    await twin.apply({ secretName });
    await twin.has("SecretConflict", new RegExp(secretName));
    expect(await user.secret(secretName)).toEqual(before);
  }
  await twin.create({ secretName: "first" });
  await twin.put(await twin.create({ secretName: "second" }));
  await until("its earlier Secret is deleted", async () => !(await twin.secret("first")));

  // An edited Secret gets a new certificate for the same user, and a deleted one is recreated.
  const { username } = (await user.get()).status;
  const isReissued = (key?: string) => async () => {
    const { credentials } = await user.endpoint();
    return credentials?.key !== key && new X509Certificate(credentials!.certificate).subject === `CN=${username}`;
  };
  const { data } = await twin.secret("second");
  await user.kubectl(["patch", "secret", "app-etcd", "--type=merge", "-p", JSON.stringify({ data })]);
  await until("the edit is undone", isReissued(endpoint.credentials?.key));
  const { credentials } = await user.endpoint();
  await user.kubectl(["delete", "secret", "app-etcd"]);
  await until("the Secret is recreated", isReissued(credentials?.key));
  await user.canWrite(await user.endpoint(), user.key("b/2"));

  // A narrower grant refuses the user that no longer fits, and narrows the one that asked for everything.
  const wide = await twin.endpoint();
  await cluster.patch({ auth: { grants: [{ namespaces: [other], prefix: "/teams/$(namespace)/a/" }] } });
  await user.has("NotGranted", /asks for ".*\/b\/", and .* is granted only ".*\/a\/"/);
  await Promise.all([user.isDenied(endpoint, user.key("b/1")), twin.isDenied(wide)]);
  await twin.canWrite(wide, twin.key("a/1"));

  // No namespace waits for the cluster, even a stopped one.
  await cluster.stop();
  await twin.has("ClusterNotReady", /it is stopped/);
  await kubectl(["delete", "namespace", other]);
  await cluster.scale(1);
  await twin.isDenied(wide, twin.key("a/1"));
  await cluster.reaches("counts no user", ({ grantedUsers }) => !grantedUsers);
  await cluster.patch({ auth: { enabled: false } });
  await cluster.has("UsersReady", "NotNeeded");
});

scenario(
  "a CA rotation reaches the example's EtcdUser through a NetworkPolicy, and ends although a Secret is immutable",
  async (s) => {
    const other = await s.makeNamespace();
    const example = (path: string) =>
      readFileSync(path, "utf8").replaceAll("namespace: etcd", `namespace: ${s.namespace}`).replaceAll("team-a", other);
    const cluster = await s.handle("shared");
    await enforceNetworkPolicies(s, other);
    // The test itself is outside Kubernetes.
    const clients = [{ ipBlock: { cidr: `${HUB.replace(/1$/, "0")}/24` } }];
    const settings = { replicas: 1, tls: { caOverlapSeconds: 2 }, networkPolicy: { enabled: true, clients } };
    const lines = Object.entries(settings).map(([field, value]) => `  ${field}: ${JSON.stringify(value)}\n`);
    await kubectl(["apply", "-f", "-"], example("deploy/examples/shared.yaml") + lines.join(""));
    await kubectl(["apply", "-f", "-"], example("deploy/examples/user.yaml"));
    const [user, stuck] = [new TestUser(cluster, other), new TestUser(cluster, other, "stuck")];
    await Promise.all([user.has("UserReady"), stuck.create()]);
    await until("the application writes", () =>
      user.kubectl(["exec", "app", "--", "etcdctl", "put", user.key(), "hello"]),
    );

    const before = await user.endpoint();
    await user.kubectl(["patch", "secret", "stuck-etcd", "--type=merge", "-p", '{"immutable":true}']);
    await cluster.kubectl(["delete", "secret", "shared-ca"]);
    await stuck.has("SecretRefused", /immutable/);
    await cluster.shows("CertificatesReady", "RotatingCA", new RegExp(`waits for the Secrets of .*${other}/stuck`));
    await cluster.says("QuorumRegained");
    await user.canWrite(await user.endpoint());
    await cluster.has("CertificatesReady", "CertificatesValid");
    await cluster.ready();
    await user.canWrite(await user.endpoint());
    await expect(user.put(before)).rejects.toThrow();
    await user.kubectl(["delete", "secret", "stuck-etcd"]);
    await stuck.has("UserReady");
    await stuck.put(await stuck.endpoint());
  },
);

scenario(
  "a restore revives no deleted EtcdUser and adds the newer ones, and many users are added in few batches",
  async (s) => {
    const other = await s.makeNamespace();
    const cluster = await s.cluster({ replicas: 1, version: "3.5.37", auth: granting(other) });
    const user = new TestUser(cluster, other);
    const old = await user.create();
    await backUp(cluster, "first", { destination: { s3: (await bucketFor(cluster)).s3 } });
    await user.delete();
    const many = Array.from({ length: 60 }, (_, i) => new TestUser(cluster, other, `user-${i}`));
    await user.kubectl(["create", "-f", "-"], {
      apiVersion: "v1",
      kind: "List",
      items: many.map((each) => each.manifest()),
    });
    for (const each of many) await each.has("UserReady");
    await user.isDenied(old);
    expect((await cluster.said("UsersApplied")).length).toBeLessThan(many.length / 3);

    const newer = await many[0]!.endpoint();
    const { clusterID } = cluster.status;
    expect(await restore(cluster, "back", { backupName: "first" })).toMatchObject({ phase: "Succeeded" });
    await grown(cluster, 1, clusterID);
    await user.isDenied(old);
    await user.canWrite(newer);
    for (const each of many) await each.canWrite(await each.has("UserReady").then(() => each.endpoint()));

    const versions = async () => {
      const lists = await Promise.all(
        (["EtcdUser", "Secret"] as const).map((kind) => api.list({ kind, namespace: other })),
      );
      return [
        await authRevision(cluster),
        lists.flatMap(({ items }) => items.map(({ metadata }) => metadata.resourceVersion)),
      ];
    };
    const idle = await versions();
    await cluster.passes(3);
    expect(await versions()).toEqual(idle);
  },
);

scenario("an EtcdUser says why a cluster cannot serve it, and the owner is warned of an etcd that leaks", async (s) => {
  const cluster = await s.handle();
  const auth = granting(s.namespace);
  const user = new TestUser(cluster, s.namespace);
  await user.apply();
  const spec = { replicas: 0, version: "3.5.15", auth: { ...auth, enabled: false } };
  const manifest = { apiVersion: "etcd.quorate.dev/v1alpha1", kind: "EtcdCluster", metadata: { name: "demo" } };
  await expect(
    cluster.kubectl(["apply", "--dry-run=server", "--warnings-as-errors", "-f", "-"], {
      ...manifest,
      spec: { ...spec, auth },
    }),
  ).rejects.toThrow("CVE-2026-73499");
  await cluster.apply(spec);
  await user.has("ClusterNotReady", /spec.auth.enabled is false/);
  await cluster.patch({ auth, tls: { clientAuth: "Disabled" } });
  await user.has("ClusterNotReady", /spec.tls.clientAuth is Disabled/);
  expect(await user.secret()).toBeUndefined();

  const [plain, unsigned] = await Promise.all([s.handle("plain"), s.handle("unsigned")]);
  await plain.apply({ replicas: 0, auth, tls: { mode: "Disabled" } });
  await unsigned.putSecret("no-key", { "tls.crt": "a certificate" });
  await unsigned.apply({ replicas: 1, auth, tls: { mode: "Provided", caSecretName: "no-key" } });
  for (const [each, words] of [
    [plain, /spec.tls.mode is Disabled/],
    [unsigned, /no CA whose key can sign/],
  ] as const) {
    const asking = new TestUser(each, s.namespace, each.name);
    await asking.apply();
    await asking.has("ClusterNotReady", words);
  }
});
