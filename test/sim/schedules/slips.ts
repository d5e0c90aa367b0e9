/** What a hurried person or a GitOps tool does to a cluster's objects. */
import { ANNOTATIONS, LABELS, REQUESTS, GROUP } from "../../../src/api/names.js";
import { STORED_STATE_KEY, type StoredState } from "../../../src/api/stored-state.js";
import type { Spec } from "../../../src/api/spec.js";
import { deleteCluster } from "../deletion.js";
import { OTHER_CLUSTER } from "../etcd/boot.js";
import { endProcess } from "../kubernetes/kubelet.js";
import { PVCS } from "../kubernetes/objects.js";
import { CLUSTER, STORED_STATE, viewStoredState, type ClusterObject } from "../kubernetes/views.js";
import type { World } from "../world.js";
import { annotatePVC, pick, request, respec, toMember, type Event } from "./events.js";
import { quotaOnLargePods, toggleWebhook } from "./webhooks.js";

type Reference = [resource: string, name: string];

function unlabel({ objects }: World, references: Reference[]): string {
  const labels = { [LABELS.managedBy]: null, [LABELS.cluster]: null };
  for (const [resource, name] of references) objects.patch(resource, name, { metadata: { labels } });
  return `these lose their labels: ${references.map((each) => each.join("/")).join(", ")}`;
}

const labelled = ({ pvcs, pods }: World): Reference[] => [
  ["configmaps", STORED_STATE],
  ...pvcs.map(({ name }): Reference => [PVCS, name]),
  ...pods.map(({ name }): Reference => ["pods", name]),
];

function writeStoredState({ objects }: World, storedState: StoredState): void {
  objects.patch("configmaps", STORED_STATE, { data: { [STORED_STATE_KEY]: JSON.stringify(storedState) } });
}

/** A record is edited only while the others can outvote it. With none left, nothing could tell the truth. */
const isRecorded = ({ storedState, pvcs, clusterID }: World): boolean =>
  clusterID !== undefined && storedState?.clusterID === clusterID && pvcs.some((pvc) => pvc.clusterID === clusterID);

const EDITS: ((world: World, n: number) => Record<string, string | null>)[] = [
  () => ({ [ANNOTATIONS.memberID]: "dead" }),
  (world, n) => ({ [ANNOTATIONS.memberID]: pick(world.membership.etcdMembers, n)?.id ?? null }),
  () => ({ [ANNOTATIONS.clusterID]: "c-edited" }),
  () => ({ [ANNOTATIONS.retired]: "demo-0" }),
  () => ({ [ANNOTATIONS.foreignData]: "a guess" }),
];

function replaceCluster(world: World, next: Spec, isOrphaning: boolean): void {
  const { uid } = world.cluster.metadata;
  const isMeant = world.spec.terminationPolicy === "Delete" && !isOrphaning && world.owners.has(uid);
  world.condemnedBy = isMeant ? uid : undefined;
  deleteCluster(world, next, isOrphaning);
}

export const SLIPS = {
  unlabel: (world, n) => unlabel(world, [pick(labelled(world), n)!]),
  unlabelAll: (world) => unlabel(world, labelled(world)),
  deletePVCs: ({ pvcs, objects }) => {
    for (const { name } of pvcs) objects.delete(PVCS, name);
    return "every PVC is deleted";
  },
  deleteService: toMember("has its Service deleted", ({ objects }, name) => objects.delete("services", name)),
  stop: (world) => respec(world, { replicas: world.spec.replicas > 0 ? 0 : 3 }),
  refusedSpec: (world, n) => respec(world, { version: "3.6", replicas: n % 2, terminationPolicy: "Delete" }),
  quota: (world) => toggleWebhook(world, "a quota refuses large Pods", quotaOnLargePods),
  large: (world) => respec(world, { options: { large: 1 } }),

  editStoredState: (world) => {
    if (!world.storedState || !isRecorded(world)) return undefined;
    writeStoredState(world, { ...world.storedState, clusterID: "c-typo" });
    return "the stored state's cluster ID is edited";
  },
  editPVC: (world, n) => {
    const [pvc, change] = [pick(world.pvcs, n), pick(EDITS, Math.floor(n / 3))?.(world, n + 1)];
    if (!pvc || !change || !isRecorded(world)) return undefined;
    annotatePVC(world, pvc.name, change);
    return `the PVC ${pvc.name} gets ${JSON.stringify(change)}`;
  },
  oldStoredState: (world, n) => {
    const map = pick(world.past, n)?.configmaps?.find(({ metadata }) => metadata.name === STORED_STATE);
    if (!map || !isRecorded(world)) return undefined;
    writeStoredState(world, viewStoredState(map));
    return `an earlier stored state is applied again: ${JSON.stringify(world.storedState).slice(0, 200)}`;
  },
  oldManifest: (world, n) => {
    const earlier = pick(world.past, n)?.etcdclusters?.find(({ metadata }) => metadata.name === CLUSTER);
    const { spec, metadata } = (earlier as ClusterObject | undefined) ?? world.cluster;
    const requests = Object.fromEntries(REQUESTS.map((what) => [what, metadata.annotations[`${GROUP}/${what}`]]));
    for (const what of REQUESTS) request(world, what, requests[what] ?? null);
    return `an earlier manifest is applied again, with ${JSON.stringify(requests)}, and ${respec(world, spec)}`;
  },
  replaceResource: (world, n) => {
    const { metadata, spec } = world.cluster;
    if (metadata.deletionTimestamp) return undefined;
    const next =
      pick(
        [spec, { ...spec, terminationPolicy: "Delete" as const, tls: { ...spec.tls, mode: "Disabled" as const } }],
        n >> 1,
      ) ?? spec;
    // A cluster without data would simply be bootstrapped without TLS, and no refusal would be tried.
    const isKept = isRecorded(world) && world.pvcs.some(({ scheme }) => scheme) && spec.terminationPolicy !== "Delete";
    replaceCluster(world, isKept ? next : { ...spec, tls: { ...spec.tls, mode: "Auto" } }, n % 2 === 0);
    return `the EtcdCluster is deleted${n % 2 === 0 ? " with --cascade=orphan" : ""}, to come back with TLS ${world.nextSpec?.tls.mode}`;
  },

  swapVolumes: (world, n) => {
    const names = [n, n + 1].map((i) => pick(world.pvcs, i)?.name ?? "");
    const [a, b] = names.map((name) => world.volumes.get(name));
    if (!a?.data || !b?.data || a === b || !isRecorded(world)) return undefined;
    [a.data, b.data] = [n % 2 ? { ...b.data } : b.data, n % 2 ? b.data : a.data];
    for (const name of n % 2 ? names.slice(0, 1) : names) endProcess(world, name);
    return n % 2
      ? `${names[0]} gets a copy of the data of ${names[1]}`
      : `${names.join(" and ")} have their data swapped`;
  },
  foreignData: toMember("gets another cluster's data", (world, name) => {
    const volume = world.volumes.get(name);
    if (volume) volume.data = { clusterID: OTHER_CLUSTER, memberID: "f0", madeFor: "other-0", index: 7 };
    endProcess(world, name);
  }),
} satisfies Record<string, Event>;
