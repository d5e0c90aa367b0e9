/** The data that the benchmarks fill a database with. */
import { randomBytes, randomInt, randomUUID } from "node:crypto";
import type { Etcd3 } from "etcd3";

const WORDS = "api auth billing cache cart edge index ledger mail media orders queue search sync users web".split(" ");
const word = (): string => WORDS[randomInt(WORDS.length)] ?? "";
const hex = (digits: number): string => (randomUUID() + randomUUID()).replaceAll("-", "").slice(0, digits);
const time = (): string => new Date(1.8e12 + randomInt(1e7) * 1000).toISOString();
const several = <T>(most: number, one: () => T): T[] => Array.from({ length: randomInt(most) + 1 }, one);

/** A Pod of about 3 kB, as Kubernetes would store it in JSON. */
function pod(): Buffer {
  const app = `${word()}-${word()}`;
  const containers = several(3, () => ({
    name: word(),
    image: `registry.example.com/${word()}/${app}:1.${randomInt(40)}.${randomInt(9)}`,
    env: several(12, () => ({ name: `${word()}_${word()}_URL`.toUpperCase(), value: `http://${word()}:8080` })),
    resources: { requests: { cpu: `${randomInt(40) * 50}m`, memory: `${randomInt(32) * 64}Mi` } },
    volumeMounts: several(3, () => ({ name: word(), mountPath: `/var/run/${word()}`, readOnly: true })),
    terminationMessagePath: "/dev/termination-log",
    imagePullPolicy: "IfNotPresent",
  }));
  const metadata = {
    name: `${app}-${hex(10)}-${hex(5)}`,
    namespace: word(),
    uid: randomUUID(),
    creationTimestamp: time(),
    labels: { "app.kubernetes.io/name": app, "pod-template-hash": hex(10) },
    ownerReferences: [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: app, uid: randomUUID(), controller: true }],
  };
  const status = {
    phase: "Running",
    podIP: `10.244.${randomInt(256)}.${randomInt(256)}`,
    conditions: ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map((type) => ({
      type,
      status: "True",
      lastTransitionTime: metadata.creationTimestamp,
    })),
    containerStatuses: containers.map(({ name, image }) => ({
      name,
      image,
      containerID: `containerd://${hex(64)}`,
      restartCount: randomInt(3),
      state: { running: { startedAt: time() } },
    })),
  };
  const spec = { containers, nodeName: `node-${randomInt(500)}`, restartPolicy: "Always", dnsPolicy: "ClusterFirst" };
  return Buffer.from(JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata, spec, status }));
}

/** Each gives the values of one transaction, which stays under etcd's limits of 128 operations and 1.5 MiB. */
export const VALUES = {
  random: (): Buffer[] => Array.from({ length: 8 }, () => randomBytes(128_000)),
  JSON: (): Buffer[] => Array.from({ length: 128 }, pod),
};

const WRITERS = 4;

/** Adds keys until the database file has that size. */
export async function fillTo(client: Etcd3, bytes: number, values: () => Buffer[]): Promise<void> {
  const put = (value: Buffer) => ({ request_put: { key: Buffer.from(`/registry/${word()}/${randomUUID()}`), value } });
  async function write(): Promise<void> {
    while (Number((await client.maintenance.status()).dbSize) < bytes)
      await client.kv.txn({ success: values().map(put) });
  }
  await Promise.all(Array.from({ length: WRITERS }, write));
}
