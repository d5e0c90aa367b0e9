/** Stand-ins for Google Cloud Storage and Azure Blob Storage, on the lab's hub. Each has a place named `backups`. */
import { join } from "node:path";
import { ContainerClient, ContainerSASPermissions, StorageSharedKeyCredential } from "@azure/storage-blob";
import { installAzurite, installFakeGCS } from "../../../tools/lab/install/stores.js";
import { HUB } from "../../../tools/lab/network.js";
import { labSettings } from "../../../tools/lab/settings.js";
import { daemon, flags } from "../../../tools/lab/shell.js";
import { until } from "../../../tools/lab/until.js";
import type { Scenario } from "./scenario.js";

/** For an agent, so that Google's SDK asks no metadata server. */
export const NO_METADATA_SERVER = { spec: { env: [{ name: "METADATA_SERVER_DETECTION", value: "none" }] } };

const PORTS = { gcs: 4443, azure: 10_000 };
export const AZURE_KEY = btoa("lab-only");
const logOf = (name: string) => join(labSettings().state, "log", name);

export async function startGCS(s: Scenario) {
  const endpoint = `http://${HUB}:${PORTS.gcs}`;
  const settings = { scheme: "http", host: HUB, port: PORTS.gcs, backend: "memory", "external-url": endpoint };
  const server = daemon([await installFakeGCS(), ...flags(settings)], logOf("fake-gcs-server"));
  s.finally(() => server.kill());
  const creation = { method: "POST", headers: { "Content-Type": "application/json" }, body: '{"name":"backups"}' };
  await until("the bucket is made", async () => (await fetch(`${endpoint}/storage/v1/b`, creation)).ok);
  return { bucket: "backups", endpoint };
}

export async function startAzurite(s: Scenario) {
  const endpoint = `http://${HUB}:${PORTS.azure}/lab`;
  const settings = [
    "--blobHost",
    HUB,
    "--blobPort",
    String(PORTS.azure),
    "--inMemoryPersistence",
    "--disableTelemetry",
  ];
  const server = daemon(
    ["env", `AZURITE_ACCOUNTS=lab:${AZURE_KEY}`, ...(await installAzurite()), ...settings],
    logOf("azurite"),
  );
  s.finally(() => server.kill());
  const container = new ContainerClient(`${endpoint}/backups`, new StorageSharedKeyCredential("lab", AZURE_KEY));
  await until("the container is made", () => container.createIfNotExists());
  const signed = await container.generateSasUrl({
    permissions: ContainerSASPermissions.parse("racwdl"),
    expiresOn: new Date(Date.now() + 3_600_000),
  });
  return {
    azure: { account: "lab", container: "backups", endpoint, credentialsSecretName: "azure" },
    token: new URL(signed).search,
  };
}
