import { X509Certificate } from "node:crypto";
import { expect } from "@jest/globals";
import { issueLeaf } from "../../src/features/certificates/issue.js";
import { splitPEMBundle, certificateID } from "../../src/features/certificates/reading.js";
import { until } from "../../tools/lab/until.js";
import { opensslAuthority } from "../authorities.js";
import { backUp, pvcFor } from "./support/backups.js";
import type { TestCluster } from "./support/cluster.js";
import { pluginFromSource } from "./support/plugin.js";
import { rolledOut } from "./support/rollouts.js";
import { scenario } from "./support/scenario.js";
import { gateway, https, issued } from "./support/tls.js";

/** Asks each member over and over, each time with a new handshake and the Secret as it is then, until all show that. */
async function failuresUntilShown(cluster: TestCluster, certificate: string) {
  const failures: Record<string, string[]> = {};
  const shows = async ({ metadata }) =>
    https(await cluster.endpoint(metadata.name)).then(
      ({ shown }) => certificateID(String(shown)) === certificateID(certificate),
      (error) => void (failures[metadata.name] ??= []).push(String(error)),
    );
  await until("every member shows it", async () => (await Promise.all(cluster.pods.map(shows))).every(Boolean));
  return failures;
}

/** etcd reads the certificate and then the key, so the one handshake that spans the kubelet's swap of both can fail. */
async function expectRenewed(cluster: TestCluster, certificate: string) {
  for (const failures of Object.values(await failuresUntilShown(cluster, certificate)))
    expect(failures).toEqual([expect.stringContaining("alert internal error")]);
}

scenario("a certificate from a company's issuer is shown, and renewed with no restart", async (s) => {
  const [cluster, root] = await Promise.all([s.handle(), opensslAuthority("root")]);
  const [issuer, everything] = [
    await opensslAuthority("issuer", { parent: root }),
    [`*.${s.namespace}.svc`, "etcd.example.com"],
  ];
  const tls = { serverSecretName: "served", extraSANs: ["etcd.example.com"], caOverlapSeconds: 5 };
  await cluster.apply({ replicas: 2, tls, auth: { enabled: true } });
  await cluster.has("Ready", "ServerCertificateInvalid", /served of spec.tls.serverSecretName .* does not exist/);
  await cluster.putSecret("served", await issued(issuer, ["etcd.example.com"]));
  await cluster.has("Ready", "HostNameMissing", new RegExp(`without the name demo-client.${s.namespace}.svc`));

  const narrow = await issued(issuer, [`demo-client.${s.namespace}.svc`]);
  await cluster.putSecret("served", narrow);
  await cluster.expectWhole(2);
  const lacking = [...cluster.status.members.map(({ name }) => name), "etcd.example.com"];
  await cluster.has("CertificatesReady", "HostNameMissing", new RegExp(`in use, and lacks ${lacking.join(".*")}`));
  await failuresUntilShown(cluster, narrow["tls.crt"]);
  const [workload, { runs }, endpoint] = [await s.workload(cluster), cluster, await cluster.endpoint()];
  const having = (credentials) => ({ ...endpoint, credentials: { ...endpoint.credentials, ...credentials } });
  expect((await https(having({ ca: root["tls.crt"] }))).shown?.issuer).toBe("CN=issuer");
  const posing = await issueLeaf({ certificate: issuer["tls.crt"], key: issuer["tls.key"] }, "root", []);
  await expect(https(having({ ...posing, certificate: posing.certificate + issuer["tls.crt"] }))).rejects.toThrow();
  const client = await cluster.secret("demo-client");
  const write = await gateway(
    having({ certificate: client["gateway.crt"], key: client["gateway.key"] }),
    "root",
    client.password!,
  );
  expect(await write("through-the-gateway")).toContain("revision");
  await pvcFor(cluster, "snapshots");
  const [backup, value] = await Promise.all([
    backUp(cluster, "now", { destination: { volume: { claimName: "snapshots" } } }),
    pluginFromSource(s.namespace)(["etcdctl", "demo", "--", "get", "through-the-gateway", "--print-value-only"]),
  ]);
  expect([backup.phase, value]).toEqual(["Succeeded", "x\n"]);

  const renewed = await issued(issuer, everything);
  await cluster.putSecret("served", { ...renewed, "tls.key": narrow["tls.key"] });
  await cluster.has("CertificatesReady", "ServerCertificateInvalid", /does not match.*the last good certificate/);
  await cluster.putSecret("served", renewed);
  await expectRenewed(cluster, renewed["tls.crt"]);
  await cluster.has("CertificatesReady", "CertificatesValid");
  await workload.expectNothingLost();

  const another = await issued(await opensslAuthority("another"), everything);
  await cluster.putSecret("served", another);
  await expectRenewed(cluster, another["tls.crt"]);
  await until(
    "the old root is dropped",
    async () => !(await cluster.secret("demo-client"))["ca.crt"]?.includes(root["tls.crt"]),
  );
  expect(cluster.runs).toEqual(runs);
});

scenario("a running cluster takes up a company's certificate and RSA keys, and goes back to its own", async (s) => {
  const cluster = await s.cluster({ replicas: 1, version: "3.5.6", tls: { keyAlgorithm: "RSA", caOverlapSeconds: 5 } });
  const algorithmsIn = async (name: string) =>
    Object.entries(await cluster.secret(name)).flatMap(([key, text]) =>
      key.endsWith(".crt") ? new X509Certificate(text).publicKey.asymmetricKeyType : [],
    );
  expect(new Set([...(await algorithmsIn("demo-client")), ...(await algorithmsIn("demo-0-tls"))])).toEqual(
    new Set(["rsa"]),
  );
  const ciphers = { maxVersion: "TLSv1.2", ciphers: "ECDHE-RSA-AES128-GCM-SHA256" };
  expect((await https(await cluster.endpoint("demo-0"), "/version", ciphers)).code).toBe(200);

  const served = await issued(await opensslAuthority("theirs"), [`*.${s.namespace}.svc`]);
  await cluster.putSecret("served", served);
  await cluster.patch({ tls: { serverSecretName: "served" } });
  await rolledOut(cluster);
  await failuresUntilShown(cluster, served["tls.crt"]);
  const put = { body: { key: btoa("a"), value: btoa("b") } };
  expect((await https(await cluster.endpoint("demo-0"), "/v3/kv/put", put)).text).toContain("revision");

  await cluster.patch({ tls: { serverSecretName: null, keyAlgorithm: "ECDSA" } });
  await until("nothing of the issuer is left", async () => {
    const secrets = await Promise.all(["demo-client", "demo-0-tls", "demo-keyring"].map(cluster.secret));
    return splitPEMBundle(secrets[0]?.["ca.crt"]).length === 1 && !/server/.test(JSON.stringify(secrets));
  });
  await cluster.ready();
  expect((await https(await cluster.endpoint("demo-0"))).shown?.publicKey.asymmetricKeyType).toBe("ec");
  expect(await cluster.read("a")).toBe("b");
});
