/** What a person would type in place of a backup and a restore. The commands are piped, so that they overlap. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { PORTS } from "../../src/api/names.js";
import { Informer } from "../../src/kube/informer.js";
import { ENDPOINT } from "../../test/e2e/support/backups.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { api } from "../../test/e2e/support/kube.js";
import { CONFINED } from "../../test/e2e/support/obstacles.js";
import { volumeOf } from "../lab/faults.js";
import { PAUSE_IMAGE } from "../lab/images/catalog.js";
import { S3_LOGIN } from "../lab/network.js";
import { labSettings } from "../lab/settings.js";
import { flags, run } from "../lab/shell.js";
import { until } from "../lab/until.js";
import { ETCD_DEFAULT } from "../lab/versions.js";
import { timeUntilServing, type Side } from "./side.js";
import { timed } from "./table.js";

const USER = 1001;
const CURL = `curl --silent --show-error --fail --aws-sigv4 aws:amz:us-east-1:s3 --user ${S3_LOGIN.accessKeyId}:${S3_LOGIN.secretAccessKey} --header x-amz-content-sha256:UNSIGNED-PAYLOAD`;

const shell = (cwd: string, ...lines: string[]) =>
  run(["bash", "-e", "-o", "pipefail", "-c", lines.join("\n")], { cwd });

/** Saves the leader's snapshot in the cluster's bucket, and returns the seconds. Without a recipient, it stays plain. */
export async function backUpByHand(cluster: TestCluster, key: string, recipient?: string) {
  const folder = await mkdtemp(join(labSettings().state, "pipeline-"));
  const secret = await cluster.secret(`${cluster.name}-client`);
  for (const name of ["ca.crt", "tls.crt", "tls.key"]) writeFileSync(join(folder, name), secret[name] ?? "");
  const endpoint = `https://${cluster.status.leader}.${cluster.namespace}.svc:2379`;
  return timed(() =>
    shell(
      folder,
      `etcdctl --endpoints=${endpoint} --cacert=ca.crt --cert=tls.crt --key=tls.key snapshot save snapshot.db`,
      recipient
        ? `gzip < snapshot.db | age --recipient ${recipient} | tee packed | sha256sum`
        : "sha256sum snapshot.db",
      `${CURL} --upload-file ${recipient ? "packed" : "snapshot.db"} ${ENDPOINT}/${cluster.namespace}/${key}`,
    ),
  ).finally(() => rm(folder, { recursive: true }));
}

/** One Pod, whose init container fills its volume. No image of the lab has the tools, so it waits while they run outside. */
function manifests(name: string) {
  const shared = { securityContext: CONFINED, volumeMounts: [{ name: "data", mountPath: "/data" }] };
  const wait = ": > /data/started; until [ -e /data/done ]; do sleep 0.05; done";
  const url = "http://0.0.0.0:2379";
  const settings = { "data-dir": "/data/etcd", "listen-client-urls": url, "advertise-client-urls": url };
  const etcd = {
    image: `gcr.io/etcd-development/etcd:v${ETCD_DEFAULT}`,
    args: flags({ ...settings, "quota-backend-bytes": 2 ** 32 }),
    command: ["/usr/local/bin/etcd"],
  };
  const pod = {
    securityContext: { runAsNonRoot: true, runAsUser: USER, fsGroup: USER, seccompProfile: { type: "RuntimeDefault" } },
    enableServiceLinks: false,
    initContainers: [{ ...shared, name: "restore", image: PAUSE_IMAGE, command: ["sh", "-c", wait] }],
    containers: [{ ...shared, name: "etcd", ...etcd }],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: name } }],
  };
  const pvc = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "16Gi" } } };
  return [
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name }, spec: pvc },
    { apiVersion: "v1", kind: "Pod", metadata: { name, labels: { "by-hand": name } }, spec: pod },
  ];
}

async function watchPod({ namespace }: TestCluster, name: string, signal: AbortSignal): Promise<Side> {
  const informer = new Informer(api, {
    place: { kind: "Pod", namespace },
    labelSelector: `by-hand=${name}`,
    groupKey: () => name,
    onChange: () => undefined,
    onError: () => undefined,
  });
  await informer.start(signal);
  return {
    get pods(): any[] {
      return informer.all();
    },
    async endpoint() {
      return { ip: this.pods[0].status.podIP, name, ports: PORTS };
    },
  };
}

export interface Packed {
  key: string;
  sha256: string;
  identity: string;
}

/**
 * Restores a compressed and encrypted file from the cluster's bucket, and starts etcd on it. Returns the seconds until
 * that takes a write, and those of the commands alone. `inspect` is called before the Pod is deleted.
 */
export async function restoreByHand(
  cluster: TestCluster,
  name: string,
  { key, sha256, identity }: Packed,
  inspect: (side: Side) => Promise<unknown>,
) {
  const stop = new AbortController();
  const side = await watchPod(cluster, name, stop.signal);
  let [volume, commands] = ["", 0];
  async function restore() {
    await cluster.kubectl(["create", "-f", "-"], { apiVersion: "v1", kind: "List", items: manifests(name) });
    volume = volumeOf(await cluster.get("PersistentVolumeClaim", name));
    await until("the init container runs", () => existsSync(join(volume, "started")), { everyMs: 20 });
    writeFileSync(join(volume, "identity"), identity);
    commands = await timed(() =>
      shell(
        volume,
        `${CURL} ${ENDPOINT}/${cluster.namespace}/${key} | tee >(sha256sum > sum) | age --decrypt --identity identity | gunzip > snapshot.db`,
        "etcdutl snapshot restore snapshot.db --data-dir=etcd",
        `rm snapshot.db; chown -R ${USER} etcd; touch done`,
      ),
    );
  }
  try {
    const seconds = await timeUntilServing(side, 1, restore);
    expect(readFileSync(join(volume, "sum"), "utf8")).toContain(sha256);
    await inspect(side);
    await cluster.kubectl(["delete", `pod/${name}`, `pvc/${name}`, "--grace-period=1", "--wait=false"]);
    await rm(join(volume, "etcd"), { recursive: true });
    return { seconds, commands };
  } finally {
    stop.abort();
  }
}
