import { expect } from "@jest/globals";
import { urlOf } from "../../tools/lab/network.js";
import { until } from "../../tools/lab/until.js";
import { opensslAuthority } from "../authorities.js";
import { backUp, pvcFor } from "./support/backups.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { scenario } from "./support/scenario.js";
import { https, plainGateway } from "./support/tls.js";
import { wipe } from "./support/volumes.js";

const takesPlaintext = (cluster: TestCluster) =>
  Promise.all(
    cluster.pods.map(({ status }) =>
      fetch(`${urlOf(status.podIP, 2379)}/version`).then(
        ({ ok }) => ok,
        () => false,
      ),
    ),
  );

scenario("TLS is turned on under plaintext clients, and a member is lost half way", async (s) => {
  const { cluster, workload } = await s.busyCluster({ tls: { mode: "Disabled" } });
  const { clusterID } = cluster.status;
  await expect(cluster.patch({ tls: { mode: "Auto" } })).rejects.toThrow("also set plaintextClients");
  await cluster.patch({ tls: { mode: "Auto", plaintextClients: "Allowed" } });
  await expect(cluster.patch({ tls: { mode: "Disabled" } })).rejects.toThrow("cannot be turned off");
  const [change = ""] = await cluster.says("PeerURLUpdated");
  const lost = /of (\S+) from http:.* to https:/.exec(change)?.[1] ?? "";
  await until(`${lost} is back`, () => {
    const { spec, status } = cluster.pod(lost);
    return (
      spec.containers[0].args.includes("--listen-peer-urls=https://0.0.0.0:2380") && status.containerStatuses[0].ready
    );
  });
  await wipe(cluster, lost);
  await cluster.reaches("has replaced it", () => !cluster.ids[lost]);
  await cluster.has("CertificatesReady", "CertificatesValid", /also accepts clients without TLS/);
  await cluster.expectWhole(3);
  expect([cluster.status.clusterID, cluster.ids[lost], await takesPlaintext(cluster)]).toEqual([
    clusterID,
    undefined,
    [true, true, true],
  ]);
  await workload.wrote();

  workload.endpoint = await cluster.endpoint();
  expect((await https(workload.endpoint)).code).toBe(200);
  await cluster.patch({ tls: { plaintextClients: "Refused" } });
  await cluster.has("Ready", "RollingOut");
  await cluster.expectWhole(3);
  expect(await takesPlaintext(cluster)).toEqual([false, false, false]);
  await workload.expectNothingLost();
});

scenario("TLS is turned on with a provided CA and passwords, and waits while that CA is missing", async (s) => {
  const cluster = await s.cluster({
    replicas: 2,
    version: "3.5.15",
    tls: { mode: "Disabled" },
    auth: { enabled: true },
  });
  const [{ password = "" }, { runs }] = [await cluster.secret("demo-client"), cluster];
  await cluster.patch({ tls: { mode: "Provided", caSecretName: "ours", plaintextClients: "Allowed" } });
  const status = await cluster.has("CertificatesReady", "CAInvalid");
  expect([conditionIn(status, "Available").status, status.endpoint.split(":")[0], cluster.runs]).toEqual([
    "True",
    "http",
    runs,
  ]);
  await pvcFor(cluster, "snapshots");
  expect(await backUp(cluster, "now", { destination: { volume: { claimName: "snapshots" } } })).toMatchObject({
    phase: "Succeeded",
  });

  await cluster.putSecret("ours", await opensslAuthority("company"));
  await cluster.has("CertificatesReady", "CertificatesValid");
  await cluster.expectWhole(2);
  const endpoint = await cluster.endpoint(cluster.status.leader);
  expect((await https(endpoint)).shown?.issuer).toBe("CN=company");
  expect(await (await plainGateway(endpoint, "root", password))("a")).toContain("revision");
});
