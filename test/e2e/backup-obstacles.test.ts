import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { backUp, bucketFor, ended, requestBackup, serveOnHub } from "./support/backups.js";
import { AZURE_KEY, NO_METADATA_SERVER } from "./support/clouds.js";
import { kubectl } from "./support/kube.js";
import { injectMesh } from "./support/mesh.js";
import { scenario } from "./support/scenario.js";

scenario("a shipper whose GCS or Azure listing gets no response says so, and tries again", async (s) => {
  const endpoint = await serveOnHub(s, () => undefined);
  const stores = {
    gcs: { bucket: "backups", endpoint },
    azure: { account: "lab", container: "backups", endpoint: `${endpoint}/lab`, credentialsSecretName: "azure" },
  };
  await (await s.handle()).putSecret("azure", { AZURE_STORAGE_KEY: AZURE_KEY });
  await Promise.all(
    Object.entries(stores).map(async ([name, store]) => {
      const backup = { destination: { [name]: store }, continuous: { enabled: true }, podTemplate: NO_METADATA_SERVER };
      const cluster = await s.cluster({ replicas: 1, backup }, name);
      await cluster.has("BackupReady", "ShippingFailed", /did not respond to a listing.*retries until/);
    }),
  );
});

scenario("a backup whose member is replaced before its Job exists is taken from another", async (s) => {
  const cluster = await s.handle();
  const { s3 } = await bucketFor(cluster);
  await cluster.apply({ replicas: 1, backup: { destination: { s3 }, verify: "Restore" } });
  await cluster.ready();
  // A webhook that is down keeps the Job from being created, with an error that passes.
  const webhook = {
    name: "jobs.test.quorate.dev",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { service: { namespace: s.namespace, name: "absent" } },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": s.namespace } },
    rules: [{ apiGroups: ["batch"], apiVersions: ["v1"], resources: ["jobs"], operations: ["CREATE"] }],
  };
  const kind = "ValidatingWebhookConfiguration";
  const removeWebhook = () => kubectl(["delete", kind, s.namespace, "--ignore-not-found"]);
  s.finally(removeWebhook);
  const head = { apiVersion: "admissionregistration.k8s.io/v1", kind, metadata: { name: s.namespace } };
  await kubectl(["create", "-f", "-"], { ...head, webhooks: [webhook] });
  await until("the webhook is in force", () =>
    cluster.kubectl(["create", "job", "probe", "--image=none", "--dry-run=server"]).then(
      () => false,
      (error) => error.message.includes("failed calling webhook"),
    ),
  );
  await requestBackup(cluster, "first");
  await until("it has chosen", async () => (await cluster.get("EtcdBackup", "first")).status?.member === "demo-0");
  await cluster.request("replace", "demo-0");
  await until("the member's PVC is gone", async () => !(await cluster.get("PersistentVolumeClaim", "demo-0")));
  await removeWebhook();
  expect(await ended(cluster, "first")).toMatchObject({ phase: "Succeeded", verified: "Restore", member: "demo-1" });
});

scenario("a backup is verified by a restore in a mesh that gives init containers no network", async (s) => {
  const cluster = await s.handle();
  const { s3 } = await bucketFor(cluster);
  await cluster.apply({ replicas: 1, backup: { destination: { s3 }, verify: "Restore", retrySeconds: 0 } });
  await cluster.ready();
  await injectMesh(s);
  expect(await backUp(cluster, "meshed")).toMatchObject({ phase: "Succeeded", verified: "Restore", message: "" });
  await until(
    "its Pods and its PVC are gone",
    async () => !(await cluster.kubectl(["get", "pods,pvc", "-o", "name"])).includes("meshed"),
  );
});
