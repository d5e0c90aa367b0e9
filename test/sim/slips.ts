/** What a hurried person or a GitOps tool does to a cluster's objects. */
import { ANNOTATIONS } from "../../src/api/names.js";
import type { Claim } from "../../src/cluster/facts.js";
import { beginDeletion } from "./deletion.js";
import { pick, respec, toMember, type Event } from "./events.js";
import { endProcess, OTHER_CLUSTER } from "./kubelet.js";
import type { World } from "./world.js";

function unlabel(world: World, keys: string[]): string | undefined {
  world.store({ unlabelled: [...new Set([...world.stored.unlabelled, ...keys])] });
  return keys.length > 0 ? `these lose their labels: ${keys.join(", ")}` : undefined;
}

const keysOf = ({ stored: { claims, pods } }: World): string[] => [
  "ConfigMap/demo-state",
  ...claims.map(({ name }) => `PersistentVolumeClaim/${name}`),
  ...pods.map(({ name }) => `Pod/${name}`),
];

/** A record is edited only while the others can outvote it. With none left, nothing could tell the truth. */
const isRecorded = ({ stored: { storedState, claims }, clusterID }: World): boolean =>
  clusterID !== undefined &&
  storedState?.clusterID === clusterID &&
  claims.some((claim) => claim.clusterID === clusterID);

const EDITS: ((world: World, n: number) => Partial<Claim>)[] = [
  () => ({ memberID: "dead" }),
  (world, n) => ({ memberID: pick(world.membership.etcdMembers, n)?.id }),
  () => ({ clusterID: "c-edited" }),
  () => ({ retired: "demo-0" }),
  () => ({ foreignData: "a guess" }),
];

function restart(world: World, name: string): void {
  if (world.processes.has(name)) endProcess(world, name, "killed");
}

export const SLIPS = {
  unlabel: (world, n) => unlabel(world, [pick(keysOf(world), n) ?? ""]),
  unlabelAll: (world) => unlabel(world, keysOf(world)),
  deleteClaims: (world) => {
    for (const { name } of world.stored.claims) world.setClaim(name, { deleting: true });
    return "every claim is deleted";
  },
  deleteService: toMember("has its Service deleted", (world, name) =>
    world.store({ services: world.stored.services.filter((each) => each !== name) }),
  ),
  stop: (world) => respec(world, { replicas: world.stored.cluster.spec.replicas > 0 ? 0 : 3 }),
  refusedSpec: (world, n) => respec(world, { version: "3.6", replicas: n % 2, terminationPolicy: "Delete" }),
  quota: (world) => {
    world.hasQuota = !world.hasQuota;
    return `a quota ${world.hasQuota ? "refuses" : "allows"} large Pods`;
  },
  large: (world) => respec(world, { options: { large: 1 } }),

  editStoredState: (world) => {
    const { storedState } = world.stored;
    if (!storedState || !isRecorded(world)) return undefined;
    world.store({ storedState: { ...storedState, clusterID: "c-typo" } });
    return "the stored state's cluster ID is edited";
  },
  editClaim: (world, n) => {
    const [claim, change] = [pick(world.stored.claims, n), pick(EDITS, Math.floor(n / 3))?.(world, n + 1)];
    if (!claim || !change || !isRecorded(world)) return undefined;
    world.setClaim(claim.name, change);
    return `the claim ${claim.name} gets ${JSON.stringify(change)}`;
  },
  oldStoredState: (world, n) => {
    const storedState = pick(world.past, n)?.storedState;
    if (!storedState || !isRecorded(world)) return undefined;
    world.store({ storedState });
    return `an earlier stored state is applied again: ${JSON.stringify(storedState).slice(0, 200)}`;
  },
  oldManifest: (world, n) => {
    const { spec, requests } = pick(world.past, n)?.cluster ?? world.stored.cluster;
    world.setCluster({ requests });
    return `an earlier manifest is applied again, with ${JSON.stringify(requests)}, and ${respec(world, spec)}`;
  },
  replaceResource: (world, n) => {
    const { deleting, spec } = world.stored.cluster;
    if (deleting) return undefined;
    const next =
      pick(
        [spec, { ...spec, terminationPolicy: "Delete" as const, tls: { ...spec.tls, mode: "Disabled" as const } }],
        n >> 1,
      ) ?? spec;
    // A cluster without data would simply be bootstrapped without TLS, and no refusal would be tried.
    const isKept =
      isRecorded(world) && world.stored.claims.some(({ scheme }) => scheme) && spec.terminationPolicy !== "Delete";
    beginDeletion(world, n % 2 === 0, isKept ? next : { ...spec, tls: { ...spec.tls, mode: "Auto" } });
    return `the EtcdCluster is deleted${n % 2 === 0 ? " with --cascade=orphan" : ""}, to come back with TLS ${world.nextSpec?.tls.mode}`;
  },

  swapVolumes: (world, n) => {
    const names = [n, n + 1].map((i) => pick(world.stored.claims, i)?.name ?? "");
    const [a, b] = names.map((name) => world.volumes.get(name));
    if (!a?.data || !b?.data || a === b || !isRecorded(world)) return undefined;
    [a.data, b.data] = [n % 2 ? { ...b.data } : b.data, n % 2 ? b.data : a.data];
    for (const name of n % 2 ? names.slice(0, 1) : names) restart(world, name);
    return n % 2
      ? `${names[0]} gets a copy of the data of ${names[1]}`
      : `${names.join(" and ")} have their data swapped`;
  },
  foreignData: toMember("gets another cluster's data", (world, name) => {
    const volume = world.volumes.get(name);
    if (volume) volume.data = { clusterID: OTHER_CLUSTER, memberID: "f0", madeFor: "other-0", index: 7 };
    restart(world, name);
  }),
} satisfies Record<string, Event>;

/** A cure does not work together with a change that is refused or rolled back, so a person applies it alone. */
function cureAlone(world: World): void {
  const { revisions, storedState, cluster } = world.stored;
  const good = revisions[storedState?.good ?? ""];
  const isSpread = Object.values(revisions).some(({ placement }) => placement?.spread === "Required");
  const isTight = isSpread && cluster.lastStatus?.reason === "Unschedulable";
  if (good && (isTight || good.pod.containers?.[0]?.name === "broken"))
    world.tell(`* ${respec(world, { version: good.version, options: {}, podTemplate: undefined })}`);
}

/** What status asks of a person, and a person who reads it does. */
export function followAdvice(world: World): void {
  const { storedState, claims, cluster } = world.stored;
  const advice = cluster.lastStatus?.conditions.map(({ message }) => message).join(" ") ?? "";
  const [, edited, annotation] = /run: kubectl -n ns annotate pvc (\S+) (\S+)-/.exec(advice) ?? [];
  if (edited) {
    world.setClaim(edited, { [annotation === ANNOTATIONS.memberID ? "memberID" : "foreignData"]: undefined });
    return world.tell(`* ${annotation} is taken off ${edited}, as status advises`);
  }
  cureAlone(world);
  const isUnusable =
    !storedState?.clusterID &&
    claims.some(
      ({ name }) => world.volumes.get(name)?.data?.clusterID === OTHER_CLUSTER && !world.claim(name)?.retired,
    );
  if (isUnusable || cluster.lastStatus?.reason === "ClusterIDMismatch") {
    const bootstrapMember = storedState?.clusterID ? undefined : claims.findLast(({ retired }) => !retired);
    if (bootstrapMember) world.setClaim(bootstrapMember.name, { deleting: true });
    else world.store({ storedState: undefined });
    world.tell(`* ${bootstrapMember ? "the first claim" : "the stored state"} is deleted, as status advises`);
  }
  if (cluster.lastStatus?.reason === "QuotaExceeded")
    world.tell(`* ${respec(world, { storage: { ...cluster.spec.storage, size: "9Gi" } })}, as status advises`);
  const altered = claims.find(({ name, retired }) => !retired && world.volumes.get(name)?.data?.isAltered)?.name;
  if (altered && cluster.lastStatus?.dataDiffers) {
    world.setCluster({ requests: { ...world.stored.cluster.requests, replace: altered } });
    world.tell(`* ${altered} is to be replaced, as status advises`);
  }
  for (const { name, memberID, clusterID, foreignData, isKept } of claims) {
    const data = world.volumes.get(name)?.data;
    const isOwn =
      data?.madeFor === name && data.clusterID === world.clusterID && world.membership.etcdMember(data.memberID);
    if (!isOwn || isKept || (memberID === data.memberID && clusterID === data.clusterID && !foreignData)) continue;
    world.setClaim(name, { memberID: data.memberID, clusterID: data.clusterID, foreignData: undefined });
    world.tell(`* the annotations of ${name} are corrected`);
  }
}
