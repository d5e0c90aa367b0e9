import { expect } from "@jest/globals";
import { certificateID } from "../../../src/features/certificates/reading.js";
import { until } from "../../../tools/lab/until.js";
import { opensslAuthority } from "../../authorities.js";
import { goClient } from "../support/go-client.js";
import { OutsideOperator } from "../support/outside.js";
import { BRISK, rolledOut } from "../support/rollouts.js";
import { scenario } from "../support/scenario.js";
import { adopted, plainSource } from "../support/sources.js";
import { https, issued, plainGateway } from "../support/tls.js";

const JOIN = ["POST persistentvolumeclaims", "etcd LearnerAdded", "POST pods", "PATCH pods", "etcd MemberPromoted"];
const LEAVE = ["etcd MemberRemoved", "DELETE persistentvolumeclaims", "DELETE pods", "DELETE services"];

function expectKills(operator: OutsideOperator, operation: string, among: string[]) {
  const writes = operator.killedAfter.splice(0);
  expect(writes).toEqual(expect.arrayContaining(among));
  process.stderr.write(`  ${operation}: the operator was killed after each of ${writes.length} writes\n`);
}

scenario("a crash after every write: create, then scale-in", async (s) => {
  const operator = await OutsideOperator.of(s);
  operator.crashes = /./;
  const { cluster, workload } = await s.busyCluster();
  await cluster.expectWhole(3);
  // No join was begun twice, or given up.
  expect(Object.keys(cluster.ids)).toEqual(["demo-0", "demo-1", "demo-2"]);
  expectKills(operator, "create", ["POST configmaps", "POST secrets", ...JOIN]);

  await cluster.scale(2);
  await cluster.expectWhole(2);
  expectKills(operator, "scale-in", LEAVE);
  await workload.expectNothingLost();
});

scenario("a crash after every write: scale-out, then replacement of the leader", async (s) => {
  const operator = await OutsideOperator.of(s);
  const { cluster, workload } = await s.busyCluster({ replicas: 2 });
  operator.crashes = /./;
  await cluster.scale(3);
  await cluster.expectWhole(3);
  expectKills(operator, "scale-out", JOIN);

  const { leader } = cluster.status;
  await cluster.request("replace", leader);
  await cluster.reaches("has lost its old leader", () => !(leader in cluster.ids));
  await cluster.expectWhole(3);
  expect(Object.keys(cluster.ids)).toEqual(["demo-0", "demo-1", "demo-2", "demo-3"].filter((name) => name !== leader));
  expectKills(operator, "replacement", [...JOIN, "etcd LeaderMoved", ...LEAVE]);
  await workload.expectNothingLost();
});

scenario("a crash after every write: a rollout behind a canary", async (s) => {
  const operator = await OutsideOperator.of(s);
  const { cluster, workload } = await s.busyCluster({ rollout: BRISK });
  operator.crashes = /./;
  await cluster.patch({ version: "3.7.5" });
  await rolledOut(cluster);
  await cluster.expectWhole(3);
  expect(cluster.status.members.map(({ version }) => version)).toEqual(Array(3).fill("3.7.5"));
  expectKills(operator, "rollout", ["POST controllerrevisions", ...JOIN, ...LEAVE, "etcd LeaderMoved"]);
  await workload.expectNothingLost();
});

scenario("a crash after every write: a replacement that leaves first, then a company's certificate", async (s) => {
  const [operator, cluster] = [await OutsideOperator.of(s), await s.handle()];
  const issue = async (name: string) => issued(await opensslAuthority(name), [`*.${s.namespace}.svc`]);
  await cluster.putSecret("served", await issue("first"));
  await cluster.apply({
    replicas: 2,
    rollout: { surge: "Never" },
    tls: { serverSecretName: "served", caOverlapSeconds: 2 },
  });
  await cluster.ready();
  const workload = await s.workload(cluster);
  operator.crashes = /./;
  await cluster.request("replace", "demo-1");
  await cluster.reaches("has lost demo-1", () => !cluster.ids["demo-1"]);
  await cluster.expectWhole(2);
  expectKills(operator, "replacement without surge", [...LEAVE, ...JOIN]);
  await workload.expectNothingLost();

  const served = await issue("second");
  await cluster.putSecret("served", served);
  await until("only the new root is left", async () => {
    const { roots } = JSON.parse((await cluster.secret("demo-keyring"))["keyring.json"]!).server;
    return roots.map(certificateID).join() === certificateID(served["ca.crt"]);
  });
  expect((await https(await cluster.endpoint())).shown?.issuer).toBe("CN=second");
  expectKills(operator, "another issuer", ["PATCH secrets", "PATCH pods"]);
});

scenario("a crash after every write: passwords go on without TLS, then root's changes", async (s) => {
  const operator = await OutsideOperator.of(s);
  const cluster = await s.cluster({ replicas: 1, tls: { mode: "Disabled" } });
  operator.crashes = /./;
  for (const password of ["first", "second"]) {
    await cluster.putSecret("root", { password });
    await cluster.patch({ auth: { enabled: true, rootPasswordSecretName: "root" } });
    await until("root can log in", async () => plainGateway(await cluster.endpoint(), "root", password), {
      everyMs: 1000,
    });
    await cluster.has("UsersReady", "UsersApplied");
    await cluster.ready();
    expectKills(operator, `the ${password} password`, ["PATCH secrets", "PATCH configmaps"]);
  }
  expect(cluster.history.filter(({ status }) => ["LockedOut", "CannotObserve"].includes(status?.reason))).toEqual([]);
});

scenario("a crash after every write: an adoption, its withdrawal, and a cutover", async (s) => {
  const [operator, cluster] = [await OutsideOperator.of(s), await s.handle()];
  const source = await plainSource(cluster, { size: 2 });
  const [members, expectNothingLost] = [await source.members(), await goClient(s, source.access)];
  operator.crashes = /./;
  await source.adopt({}, { replicas: 2 });
  await cluster.has("Adopted", "AwaitingCutover");
  expectKills(operator, "adoption", ["POST configmaps", "PATCH etcdclusters", ...JOIN]);
  await cluster.kubectl(["delete", "etcdclusters", "demo"]);
  expect(await source.members()).toEqual(members);
  expectKills(operator, "withdrawal", LEAVE);

  operator.crashes = undefined;
  await source.adopt({}, { replicas: 2 });
  await cluster.has("Adopted", "AwaitingCutover");
  operator.crashes = /./;
  await cluster.request("cutover", cluster.status.clusterID);
  await adopted(cluster, source);
  await cluster.expectWhole(2);
  expectKills(operator, "cutover", [
    ...JOIN,
    "etcd LeaderMoved",
    "PATCH services",
    "PATCH statefulsets",
    "etcd MemberRemoved",
  ]);
  await expectNothingLost();
});

scenario("a crash after every write: TLS is turned on", async (s) => {
  const operator = await OutsideOperator.of(s);
  const { cluster, workload } = await s.busyCluster({ replicas: 2, tls: { mode: "Disabled" } });
  const { ids } = cluster;
  operator.crashes = /./;
  await cluster.patch({ tls: { mode: "Auto", plaintextClients: "Allowed" } });
  await cluster.has("CertificatesReady", "CertificatesValid");
  await cluster.expectWhole(2);
  expect(cluster.ids).toEqual(ids);
  expectKills(operator, "turning TLS on", [
    "POST secrets",
    "DELETE pods",
    "PATCH persistentvolumeclaims",
    "etcd PeerURLUpdated",
  ]);
  await workload.expectNothingLost();
});
