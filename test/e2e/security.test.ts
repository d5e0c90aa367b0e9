import { expect } from "@jest/globals";
import { createAuthority, issueLeaf } from "../../src/features/certificates/issue.js";
import { until } from "../../tools/lab/until.js";
import { opensslAuthority } from "../authorities.js";
import { BRISK, rolledOut } from "./support/rollouts.js";
import { scenario } from "./support/scenario.js";
import { gateway, https } from "./support/tls.js";
import { wipe } from "./support/volumes.js";

const DENIED = "permission denied";
const put = (cluster, endpoint, key: string) => cluster.use((client) => client.put(key).value("x").exec(), endpoint);
const get = (cluster, endpoint, key: string) => cluster.use((client) => client.get(key).string(), endpoint);

scenario("a provided CA: what is wrong with one is named, and no certificate opens what it should not", async (s) => {
  const [cluster, other] = await Promise.all([s.handle("provided"), s.cluster({ replicas: 1 }, "other")]);
  await cluster.kubectl(["apply", "-f", "deploy/examples/provided-ca.yaml"]);
  await cluster.has("Ready", "CAInvalid", /company-ca of spec.tls.caSecretName does not exist/);
  expect(await cluster.names("PersistentVolumeClaim")).toEqual([]);
  const root = await opensslAuthority("root");
  const [ca, sibling] = await Promise.all(["etcd", "sibling"].map((name) => opensslAuthority(name, { parent: root })));
  await cluster.putSecret("company-ca", ca!);
  await cluster.ready();
  const [workload, { runs }] = [await s.workload(cluster), cluster];

  const endpoint = await cluster.endpoint("provided-0");
  const showing = (pair) => ({ ...endpoint, credentials: { ...endpoint.credentials, ...pair } });
  const signedBy = async (by) =>
    showing(await issueLeaf({ certificate: by["tls.crt"], key: by["tls.key"] }, "app", []));
  expect((await https(await signedBy(ca))).shown?.issuer).toBe("CN=etcd");
  // A client that trusts only the root needs the intermediate from the member.
  expect((await https(showing({ ca: root["tls.crt"] }))).code).toBe(200);
  await expect(https(await signedBy(sibling))).rejects.toThrow();
  const [own, foreign] = [await cluster.secret("provided-0-tls"), await other.secret("other-0-tls")];
  await expect(https(showing({ certificate: foreign["tls.crt"], key: foreign["tls.key"] }))).rejects.toThrow();
  const asPeer = (cert, key) =>
    https(endpoint, "/members", { port: 2380, servername: "provided-0", ca: own["peer-ca.crt"], cert, key });
  expect((await asPeer(own["peer.crt"], own["peer.key"])).code).toBe(200);
  await expect(asPeer(endpoint.credentials?.certificate, endpoint.credentials?.key)).rejects.toThrow();
  await expect(asPeer(foreign["peer.crt"], foreign["peer.key"])).rejects.toThrow();

  const expired = await createAuthority("old", { from: Date.now() - 2e6, to: Date.now() - 1e6 });
  const bad = [
    [{ "tls.crt": expired.certificate, "tls.key": expired.key }, /it expired at/],
    [{ "tls.crt": own["tls.crt"], "tls.key": own["tls.key"] }, /is not a CA/],
    [{ ...ca, "tls.key": sibling!["tls.key"] }, /tls.key does not match/],
  ] as const;
  for (const [content, words] of bad) {
    await cluster.putSecret("company-ca", content as any);
    await cluster.has("CertificatesReady", "CAInvalid", words);
  }
  // The last good CA still signs for a joiner.
  await cluster.scale(4);
  await cluster.expectWhole(4);
  await cluster.putSecret("company-ca", ca!);
  await cluster.has("CertificatesReady", "CertificatesValid");
  expect(cluster.runs.slice(0, 3)).toEqual(runs);
  await workload.expectNothingLost();
});

scenario("authentication: users get their prefixes alone, and joins, repairs and rollouts go on", async (s) => {
  const cluster = await s.handle("secure");
  await cluster.kubectl(["apply", "-f", "deploy/examples/secure.yaml"]);
  await cluster.ready();
  const workload = await s.workload(cluster);
  const as = (user: string, member = cluster.status.leader) => cluster.endpoint(member, `secure-user-${user}`);
  const { shown } = await https({ ...(await as("scheduler")), name: "etcd.example.com" });
  expect(shown?.checkIP("192.0.2.10")).toBe("192.0.2.10");

  await put(cluster, await as("scheduler"), "/jobs/1");
  expect(await get(cluster, await as("scheduler"), "/config/a")).toBeNull();
  await expect(put(cluster, await as("scheduler"), "/config/a")).rejects.toThrow(DENIED);
  await expect(get(cluster, await as("scheduler"), "/jobs0")).rejects.toThrow(DENIED);
  await expect(get(cluster, await as("apisix"), "/apisix/")).rejects.toThrow(DENIED);
  const { username = "", password = "" } = await cluster.secret("secure-user-apisix");
  const write = await gateway(await as("apisix"), username, password);
  expect([await write("/apisix/a"), await write("/jobs/1")]).toEqual([
    expect.stringContaining("revision"),
    expect.stringContaining(DENIED),
  ]);
  const root = await cluster.secret("secure-client");
  const { credentials, ...leader } = await cluster.endpoint(cluster.status.leader);
  const unnamed = { ...credentials!, certificate: root["gateway.crt"]!, key: root["gateway.key"]! };
  await expect(gateway({ ...leader, credentials }, "root", root.password!)).rejects.toThrow("CommonName");
  expect(await (await gateway({ ...leader, credentials: unnamed }, "root", root.password!))("any")).toContain(
    "revision",
  );

  await wipe(cluster, cluster.followers[0]!);
  await cluster.reaches("is repaired", ({ ready }) => ready === "3/3" && cluster.ids["secure-3"]);
  await cluster.patch({ version: "3.7.5", rollout: BRISK });
  await rolledOut(cluster);
  // The token is from before this member existed.
  expect(await write("/apisix/b", await as("apisix", "secure-4"))).toContain("revision");

  await cluster.use((client) => client.user("theirs").create("their-password"));
  await cluster.putSecret("chosen", { password: "a b$c'\"" });
  const scheduler = await as("scheduler");
  const apisix = {
    name: "apisix",
    method: "Password",
    passwordSecretName: "chosen",
    permissions: [{ prefix: "/new/" }],
  };
  const unknown = { name: "late", method: "Password", passwordSecretName: "absent" };
  await cluster.patch({ auth: { users: [apisix, unknown, { name: "theirs" }] } });
  await cluster.has("UsersReady", "UserInvalid", /absent of the user late does not exist; etcd has a user theirs/);
  await expect(get(cluster, scheduler, "/jobs/1")).rejects.toThrow(DENIED);
  await expect(gateway(await as("apisix"), username, password)).rejects.toThrow("authentication failed");
  const changed = await gateway(await as("apisix"), username, "a b$c'\"");
  expect([await changed("/new/a"), await changed("/apisix/a")]).toEqual([
    expect.stringContaining("revision"),
    expect.stringContaining(DENIED),
  ]);
  await gateway(await as("apisix"), "theirs", "their-password");
  expect((await cluster.names("Secret")).filter((name) => name.includes("-user-"))).toEqual(["secure-user-apisix"]);
  expect(JSON.stringify([cluster.history, await cluster.events(), await cluster.list("ConfigMap")])).not.toContain(
    password,
  );
  await workload.expectNothingLost();
});

scenario("authentication goes on and off again, on 3.5 and without client certificates", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 1, version: "3.5.37" });
  const anonymous = async () => {
    const endpoint = await cluster.endpoint(cluster.status.leader);
    return { ...endpoint, credentials: { ca: endpoint.credentials?.ca } as any };
  };
  const read = async () => (await https(await anonymous(), "/v3/kv/range", { body: { key: btoa("a") } })).text;
  const users = [{ name: "patroni", method: "Password", permissions: [{ prefix: "" }] }];
  await cluster.patch({ tls: { clientAuth: "Disabled" }, auth: { enabled: true, users } });
  await cluster.has("UsersReady", "UsersApplied");
  workload.endpoint = await cluster.endpoint();
  expect(await read()).toContain("user name is empty");
  for (const secret of ["demo-client", "demo-user-patroni"]) {
    const { username = "", password = "" } = await cluster.secret(secret);
    expect(await (await gateway(await anonymous(), username, password))("any")).toContain("revision");
  }
  await cluster.scale(2);
  await cluster.expectWhole(2);

  await cluster.patch({ auth: { enabled: false } });
  await cluster.has("UsersReady", "NotNeeded");
  expect(await read()).toContain("revision");
  expect(await cluster.use((client) => client.auth.userList())).toMatchObject({ users: [] });
  await workload.expectNothingLost();
});

scenario("authentication is turned on by hand", async (s) => {
  const impatient = { replicas: 1, repair: { unhealthyTimeoutSeconds: 5 } };
  const [secure, plain] = await Promise.all([
    s.cluster(impatient, "secure"),
    s.cluster({ ...impatient, tls: { mode: "Disabled" } }, "plain"),
  ]);
  for (const cluster of [secure, plain]) {
    await cluster.etcdctl(["user", "add", "root:by-hand"]);
    await cluster.etcdctl(["auth", "enable"]);
    await cluster.scale(2);
  }
  await secure.expectWhole(2);
  expect(await secure.use((client) => client.auth.authStatus())).toMatchObject({ enabled: true });
  await plain.has(
    "Available",
    "CannotObserve",
    /it rejects the operator's requests .*spec.auth.rootPasswordSecretName/,
  );
  await plain.etcdctl(["--user=root:by-hand", "auth", "disable"], "plain-0");
  await until("the operator sees it again", () => plain.status.leader);
  await plain.expectWhole(2);
  expect(Object.keys(plain.ids)[0]).toBe("plain-0");
});
