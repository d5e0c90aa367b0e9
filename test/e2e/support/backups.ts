import { readFileSync } from "node:fs";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { volumeOf } from "../../../tools/lab/faults.js";
import { HUB, S3_ADMIN, S3_LOGIN, S3_PORTS } from "../../../tools/lab/network.js";
import { labSettings } from "../../../tools/lab/settings.js";
import { run } from "../../../tools/lab/shell.js";
import { until } from "../../../tools/lab/until.js";
import type { TestCluster } from "./cluster.js";

export const ENDPOINT = `http://${HUB}:${S3_PORTS.http}`;
const client = new S3({ endpoint: ENDPOINT, region: "us-east-1", forcePathStyle: true, credentials: S3_ADMIN });

/** A bucket on the lab's S3 server, and the Secrets `s3` and `s3-ca` for it. */
export async function bucketFor(cluster: TestCluster, Bucket = cluster.namespace) {
  await until("the bucket is made", () => client.createBucket({ Bucket }));
  await cluster.putSecret("s3", {
    AWS_ACCESS_KEY_ID: S3_LOGIN.accessKeyId,
    AWS_SECRET_ACCESS_KEY: S3_LOGIN.secretAccessKey,
  });
  await cluster.putSecret("s3-ca", { "ca.crt": readFileSync(join(labSettings().state, "s3/ca.crt"), "utf8") });
  const s3 = { bucket: Bucket, endpoint: ENDPOINT, forcePathStyle: true, credentialsSecretName: "s3" };
  return {
    s3,
    overTLS: { ...s3, endpoint: `https://${HUB}:${S3_PORTS.https}`, caSecretName: "s3-ca" },
    keys: async () => ((await client.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key = "" }) => Key).sort(),
    uploads: async () => (await client.listMultipartUploads({ Bucket })).Uploads ?? [],
    put: (Key: string, Body: Buffer | string) => client.putObject({ Bucket, Key, Body }),
    get: async (Key: string) =>
      Buffer.from(await (await client.getObject({ Bucket, Key })).Body!.transformToByteArray()),
  };
}

/** A claim of the user's own. It gives a way to its folder exists once a Pod has used it. */
export async function claimFor(cluster: TestCluster, name: string, storage = "1Gi", storageClassName = "local") {
  const spec = { accessModes: ["ReadWriteOnce"], storageClassName, resources: { requests: { storage } } };
  await cluster.kubectl(["create", "-f", "-"], {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name },
    spec,
  });
  return volumeOf(await cluster.get("PersistentVolumeClaim", name));
}

export function requestBackup(cluster: TestCluster, name: string, spec = {}) {
  const head = { apiVersion: "etcd.quorate.dev/v1alpha1", kind: "EtcdBackup", metadata: { name } };
  return cluster.kubectl(["apply", "-f", "-"], { ...head, spec: { clusterName: cluster.name, ...spec } });
}

/** The status of an EtcdBackup, once it has ended. */
export function ended(cluster: TestCluster, name: string) {
  const look = async () => {
    const { status } = await cluster.get("EtcdBackup", name);
    return ["Succeeded", "Failed"].includes(status.phase) && status;
  };
  return until(`the backup ${name} has ended`, look, { everyMs: 500 });
}

export const backUp = (cluster: TestCluster, name: string, spec = {}) =>
  requestBackup(cluster, name, spec).then(() => ended(cluster, name));

export const snapshotStatus = async (path: string) =>
  JSON.parse(await run(["etcdutl", "snapshot", "status", "--write-out=json", path]));

/** What etcd tells a watcher that resumes at that revision. */
export async function resumeWatch(cluster: TestCluster, revision: number) {
  return cluster.use(async (connection) => {
    const stream = await connection.watchClient.watch();
    return new Promise<any>((resolve, reject) => {
      stream.on("error", reject).on("data", (reply) => (reply.canceled || reply.events.length > 0) && resolve(reply));
      stream.write({ create_request: { key: Buffer.of(0), range_end: Buffer.of(0), start_revision: revision } });
    });
  });
}

export const contentOf = (cluster: TestCluster) => cluster.use((connection) => connection.getAll().strings());
