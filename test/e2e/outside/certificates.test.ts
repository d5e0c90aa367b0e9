import { expect } from "@jest/globals";
import { createAuthority, issueLeaf } from "../../../src/features/certificates/issue.js";
import { splitPEMBundle, certificateID, isSignedBy } from "../../../src/features/certificates/reading.js";
import { processOf } from "../../../tools/lab/faults.js";
import { DOMAIN } from "../../../tools/lab/network.js";
import { until } from "../../../tools/lab/until.js";
import type { TestCluster } from "../support/cluster.js";
import { OutsideOperator } from "../support/outside.js";
import { scenario } from "../support/scenario.js";
import { https, refreshFiles } from "../support/tls.js";

const HOUR_MS = 3_600_000;

/** Gives a member certificates of its own CAs that end at that time, and waits until it has them. */
async function age(cluster: TestCluster, member: string, to: number) {
  const hosts = [member, `${cluster.name}-client`].map((name) => `${name}.${cluster.namespace}.svc`);
  const issue = async (ca: string) => {
    const { "tls.crt": certificate = "", "tls.key": key = "" } = await cluster.secret(`${cluster.name}-${ca}`);
    return issueLeaf({ certificate, key }, member, hosts, { from: to - 3 * HOUR_MS, to });
  };
  const [server, peer] = [await issue("ca"), await issue("peer-ca")];
  const files = {
    "tls.crt": server.certificate,
    "tls.key": server.key,
    "peer.crt": peer.certificate,
    "peer.key": peer.key,
  };
  await cluster.putSecret(`${member}-tls`, files);
  await refreshFiles(cluster, member);
  const shown = async () =>
    (await https(await cluster.endpoint(member), "/version", { rejectUnauthorized: false })).shown;
  await until(
    "the member shows it",
    async () => certificateID(String(await shown())) === certificateID(server.certificate),
  );
}

/** Connections that are open outlive their certificates, and a restart ends them. */
async function killMembers(cluster: TestCluster) {
  for (const pod of cluster.pods) process.kill(await processOf(pod), "SIGKILL");
}

scenario("on IPv6 and another domain, certificates are renewed near their end, and after it", async (s) => {
  const operator = await OutsideOperator.of(s);
  const { cluster, workload } = await s.busyCluster();
  const [{ ids, runs }, members] = [cluster, Object.keys(cluster.ids)];
  const endpoints = await Promise.all(members.map((member) => cluster.endpoint(member)));
  expect(endpoints[0]?.ip).toContain(":");
  const byName = `demo-client.${s.namespace}.svc.${DOMAIN}`;
  expect((await https({ ...endpoints[0]!, ip: byName, name: byName })).code).toBe(200);

  await operator.stop();
  await Promise.all(members.map((member) => age(cluster, member, Date.now() + HOUR_MS / 2)));
  operator.start();
  // Each request is a new handshake, and none may fail.
  const isRenewed = async (endpoint) => Date.parse((await https(endpoint)).shown?.validTo ?? "") > Date.now() + HOUR_MS;
  const outcome = await until(
    "every member shows a new certificate",
    () => Promise.all(endpoints.map(isRenewed)).then((all) => all.every(Boolean), String),
    { everyMs: 100 },
  );
  expect([outcome, cluster.runs]).toEqual([true, runs]);

  await operator.stop();
  await Promise.all(members.map((member) => age(cluster, member, Date.now() - HOUR_MS)));
  await killMembers(cluster);
  await until("they run again", () => cluster.runs.every(([, , restarts]) => restarts > 0));
  await expect(https(endpoints[0]!, "/health", { signal: AbortSignal.timeout(2000) })).rejects.toThrow();
  operator.start();
  await workload.expectNothingLost();
  await cluster.expectWhole(3);
  expect(cluster.ids).toEqual(ids);
});

scenario("both CAs expire while the operator is down", async (s) => {
  const cluster = await s.handle();
  const validity = { from: Date.now(), to: Date.now() + 90_000 };
  const labels = { "app.kubernetes.io/managed-by": "quorate", "etcd.quorate.dev/cluster": "demo" };
  for (const name of ["demo-ca", "demo-peer-ca"]) {
    const { certificate, key } = await createAuthority(name, validity);
    await cluster.putSecret(name, { "tls.crt": certificate, "tls.key": key }, labels);
  }
  const operator = await OutsideOperator.of(s);
  await cluster.apply({ replicas: 2, tls: { caOverlapSeconds: 0 } });
  await cluster.ready();
  const [workload, { ids }] = [await s.workload(cluster), cluster];
  await operator.stop();
  await until("the CAs have expired", () => Date.now() > validity.to + 1000);
  operator.start();
  await until("a member answers a client with the new Secret", async () => https(await cluster.endpoint("demo-0")));
  await cluster.has("CertificatesReady", "CertificatesValid");
  await cluster.expectWhole(2);
  expect(cluster.ids).toEqual(ids);
  workload.endpoint = await cluster.endpoint();
  await workload.expectNothingLost();
});

scenario("one CA is swapped and one deleted; the rotation survives a crash after each of its Secrets", async (s) => {
  const operator = await OutsideOperator.of(s);
  const { cluster, workload } = await s.busyCluster({ tls: { caOverlapSeconds: 5 } });
  const [{ ids }, before, since] = [cluster, await cluster.secret("demo-0-tls"), cluster.history.length];
  const fresh = await createAuthority("swapped");
  await operator.stop();
  await cluster.kubectl(["delete", "secret", "demo-ca", "demo-peer-ca"]);
  await cluster.putSecret("demo-ca", { "tls.crt": fresh.certificate, "tls.key": fresh.key });
  operator.crashes = /secrets/;
  operator.start();

  // An application that follows its Secret.
  const stages: string[] = [];
  await until("the old CA is dropped", async () => {
    const { credentials } = (workload.endpoint = await cluster.endpoint());
    const signer = isSignedBy(credentials?.certificate, fresh.certificate) ? "new" : "old";
    const stage = `${splitPEMBundle(credentials?.ca).length} trusted, ${signer} signs`;
    if (stage !== stages.at(-1)) stages.push(stage);
    return stage === "1 trusted, new signs";
  });
  expect(stages.slice(-3)).toEqual(["2 trusted, old signs", "2 trusted, new signs", "1 trusted, new signs"]);
  await cluster.has("CertificatesReady", "CertificatesValid");
  await cluster.expectWhole(3);

  expect(cluster.ids).toEqual(ids);
  expect(operator.killedAfter.length).toBeGreaterThanOrEqual(15);
  expect(cluster.troughsSince(since)).toEqual([]);
  expect((await cluster.secret("demo-0-tls"))["peer-ca.crt"]).not.toContain(before["peer-ca.crt"]);
  for (const member of Object.keys(ids)) {
    const old = { cert: before["tls.crt"], key: before["tls.key"] };
    await expect(https(await cluster.endpoint(member), "/version", old)).rejects.toThrow();
  }
  await workload.expectNothingLost();
});
