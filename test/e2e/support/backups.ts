import { readFileSync } from "node:fs";
import { createServer as createHTTPServer, type RequestListener } from "node:http";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { volumeOf } from "../../../tools/lab/faults.js";
import { HUB, HUB_HOST, S3_ADMIN, S3_LOGIN, S3_PORTS } from "../../../tools/lab/network.js";
import { labSettings } from "../../../tools/lab/settings.js";
import { run } from "../../../tools/lab/shell.js";
import { until } from "../../../tools/lab/until.js";
import type { TestCluster } from "./cluster.js";
import type { Scenario } from "./scenario.js";

export const ENDPOINT = `http://${HUB_HOST}:${S3_PORTS.http}`;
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
  const listing = async () => (await client.listObjectsV2({ Bucket })).Contents ?? [];
  return {
    s3,
    overTLS: { ...s3, endpoint: `https://${HUB_HOST}:${S3_PORTS.https}`, caSecretName: "s3-ca" },
    listing,
    keys: async () => (await listing()).map(({ Key = "" }) => Key).sort(),
    uploads: async () => (await client.listMultipartUploads({ Bucket })).Uploads ?? [],
    put: (Key: string, Body: Buffer | string) => client.putObject({ Bucket, Key, Body }),
    remove: (Key: string) => client.deleteObject({ Bucket, Key }),
    get: async (Key: string) =>
      Buffer.from(await (await client.getObject({ Bucket, Key })).Body!.transformToByteArray()),
  };
}

/** A claim of the user's own. It gives a way to its folder exists once a Pod has used it. */
export async function pvcFor(cluster: TestCluster, name: string, storage = "1Gi", storageClassName = "local") {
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
export function ended(cluster: TestCluster, name: string, kind: "EtcdBackup" | "EtcdRestore" = "EtcdBackup") {
  const look = async () => {
    const { status } = await cluster.get(kind, name);
    return ["Succeeded", "Failed"].includes(status.phase) && status;
  };
  return until(`the ${kind} ${name} has ended`, look, { everyMs: 500 });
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

export function requestRestore(cluster: TestCluster, name: string, source: object, spec = {}) {
  const head = { apiVersion: "etcd.quorate.dev/v1alpha1", kind: "EtcdRestore", metadata: { name } };
  const { clusterID } = cluster.status;
  return cluster.kubectl(["apply", "-f", "-"], {
    ...head,
    spec: { clusterName: cluster.name, clusterID, source, ...spec },
  });
}

export const restore = (cluster: TestCluster, name: string, source: object, spec = {}) =>
  requestRestore(cluster, name, source, spec).then(() => ended(cluster, name, "EtcdRestore"));

/** Waits until a restored cluster has that many voters, beside the old claims. */
export const grown = (cluster: TestCluster, voters: number, old: string) =>
  cluster.reaches(
    "has grown again",
    (it) => it.reason === "ClusterReady" && it.replicas === voters && it.clusterID !== old,
  );

/** A key pair, as age-keygen writes it. */
export async function ageKey() {
  const identity = await run(["age-keygen"]);
  return { identity, recipient: /age1\w+/.exec(identity)![0] };
}

/** Leads to the S3 server. While `cutsAfter` is set, it cuts each connection that has sent that many bytes. */
export async function lineToS3(s: Scenario, cutsAfter?: number) {
  const line = { cutsAfter, endpoint: "" };
  const server = createServer((socket: Socket) => {
    const onward = connect(S3_PORTS.http, HUB);
    for (const end of [socket, onward])
      end.on("error", () => undefined).on("close", () => [socket, onward].map((each) => each.destroy()));
    socket
      .on("data", () => socket.bytesRead > (line.cutsAfter ?? Infinity) && socket.destroy())
      .pipe(onward)
      .pipe(socket);
  });
  await new Promise<void>((resolve) => server.listen(0, HUB, resolve));
  s.finally(() => server.close());
  return Object.assign(line, { endpoint: `http://${HUB_HOST}:${(server.address() as AddressInfo).port}` });
}

/** Waits until all that the cluster has written can be restored, and gives the window. */
export async function shipped(cluster: TestCluster) {
  const { revision } = await cluster.ask((client) => client.keyspace.header());
  return (
    await cluster.reaches(`has shipped revision ${revision}`, ({ backup }) => backup?.recoverableRevision >= revision)
  ).backup;
}

export const revisionOf = async (write: Promise<{ header: { revision: string } }>) =>
  Number((await write).header.revision);

/** A backup as the schedule or the shipper would ask for it, without the wait for its time. */
export function backUpFor(cluster: TestCluster, name: string, purpose: "schedule" | "changes" | `gap/${number}`) {
  const annotations =
    purpose === "schedule"
      ? { "etcd.quorate.dev/due": new Date().toISOString() }
      : { "etcd.quorate.dev/made-for": purpose };
  const head = { apiVersion: "etcd.quorate.dev/v1alpha1", kind: "EtcdBackup", metadata: { name, annotations } };
  return cluster
    .kubectl(["apply", "-f", "-"], { ...head, spec: { clusterName: cluster.name } })
    .then(() => ended(cluster, name));
}

/** An HTTP server on the lab's hub, for as long as the scenario runs. It gives the URL. */
export async function serveOnHub(s: Scenario, answer: RequestListener) {
  const server = createHTTPServer(answer);
  await new Promise<void>((resolve) => server.listen(0, HUB, resolve));
  s.finally(() => server.close().closeAllConnections());
  return `http://${HUB_HOST}:${(server.address() as AddressInfo).port}`;
}
