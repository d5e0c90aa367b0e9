/** What a seed may do to a cluster. Each event takes a number that picks its member, node or value, and tells what it did. */
import { BackupPolicy } from "../../src/api/backup.js";
import type { Spec } from "../../src/api/spec.js";
import { isWhole } from "./invariants.js";
import { endProcess, MISSING_VERSION } from "./kubelet.js";
import { MISHAPS, type Operator } from "./operator.js";
import { BLOAT } from "./raft.js";
import { deleteRestore, requestRestore } from "./restore.js";
import { NODES, type World } from "./world.js";

export type Event = (world: World, n: number, operator: Operator) => string | undefined;

export const VERSIONS = ["3.6.17", "3.5.37", "3.6.18", "3.7.5"];
const BEFORE_UPGRADE = BackupPolicy.parse({ beforeUpgrade: true });
export const pick = <T>(items: readonly T[], n: number): T | undefined => items[n % items.length];

export function respec(world: World, change: Partial<Spec>): string {
  const { spec, generation } = world.stored.cluster;
  world.setCluster({ spec: { ...spec, ...change }, generation: generation + 1 });
  return `the spec gets ${JSON.stringify(change).slice(0, 120)}`;
}

function request(world: World, what: string, value: string): string {
  world.setCluster({ requests: { ...world.stored.cluster.requests, [what]: value } });
  return `the annotation ${what} is set to ${value}`;
}

export const toMember =
  (what: string, harm: (world: World, name: string) => unknown): Event =>
  (world, n) => {
    const name = pick(world.stored.claims, n)?.name;
    if (name) harm(world, name);
    return name && `${name} ${what}`;
  };

const byEtcdctl =
  (what: string, call: (world: World, id: string) => string | undefined): Event =>
  (world, n) => {
    const etcdMember = pick(world.membership.etcdMembers, n);
    return etcdMember && world.hasQuorum && !call(world, etcdMember.id)
      ? `etcdctl ${what} (${etcdMember.name || etcdMember.id})`
      : undefined;
  };

function spoil(world: World, name: string, isEmptied: boolean): void {
  const volume = world.volumes.get(name);
  if (volume?.data) volume.data = isEmptied ? undefined : { ...volume.data, isDamaged: true };
  if (world.processes.has(name)) endProcess(world, name, "killed");
}

const toggle = (set: Set<string>, item: string): unknown => set.delete(item) || set.add(item);

export const EVENTS = {
  scale: (world, n) => respec(world, { replicas: pick([5, 1, 3, 2, 4, 0], n) }),
  version: (world, n) => respec(world, { version: pick([...VERSIONS, MISSING_VERSION], n) }),
  options: (world, n) => respec(world, { options: pick([{ a: 1 }, { bad: 1 }, {}], n) }),
  sidecar: (world, n) =>
    respec(world, { podTemplate: { spec: { containers: [{ name: n % 2 ? "broken" : "sound" }] } } }),
  storage: (world, n) =>
    respec(world, { storage: pick([{ size: "9Gi" }, { size: "8Gi", storageClassName: "fast" }, { size: "1Gi" }], n) }),
  method: (world, n) => {
    const { rollout } = world.stored.cluster.spec;
    return respec(world, {
      rollout: { ...rollout, method: n % 2 ? "InPlace" : "Replace", canary: { ...rollout.canary, enabled: n % 3 > 0 } },
    });
  },
  surge: (world) => {
    const { rollout } = world.stored.cluster.spec;
    return respec(world, { rollout: { ...rollout, surge: rollout.surge === "Never" ? "Always" : "Never" } });
  },
  spread: (world, n) => {
    const { placement } = world.stored.cluster.spec;
    return respec(world, { placement: { ...placement, spread: n % 3 ? "Required" : "Preferred" } });
  },
  attributes: (world, n) =>
    respec(world, { storage: { ...world.stored.cluster.spec.storage, volumeAttributesClassName: `class-${n % 2}` } }),
  issuer: (world, n) => {
    world.store({ serverCertificate: n });
    const { tls } = world.stored.cluster.spec;
    const serverSecretName = n % 5 && tls.mode !== "Disabled" ? "served" : undefined;
    return `the issuer's Secret gets certificate ${n}, and ${respec(world, { tls: { ...tls, serverSecretName } })}`;
  },
  heldCanary: (world) => {
    const { rollout, version } = world.stored.cluster.spec;
    const canary = { ...rollout.canary, promotion: { ...rollout.canary.promotion, delaySeconds: 30 } };
    return respec(world, { version: version === "3.6.17" ? "3.6.18" : "3.6.17", rollout: { ...rollout, canary } });
  },
  policy: (world, n) => respec(world, { terminationPolicy: n % 2 ? "Retain" : "Delete" }),
  auth: (world) => respec(world, { auth: { enabled: !world.stored.cluster.spec.auth.enabled } }),
  pause: (world) => respec(world, { paused: !world.stored.cluster.spec.paused }),
  replace: (world, n) => request(world, "replace", pick(world.stored.claims, n)?.name ?? "nobody"),
  cancel: (world) => {
    const requests = { ...world.stored.cluster.requests };
    delete requests.replace;
    world.setCluster({ requests });
    return "the annotation replace is taken off";
  },
  request: (world, n) => request(world, n % 2 ? "restart" : "retry", String(world.now)),

  recover: (world, n) => request(world, "recover", `${pick(world.stored.claims, n)?.name}/${world.now}`),
  restore: requestRestore,
  deleteRestore,
  beforeUpgrade: (world, n) => respec(world, { version: pick(VERSIONS, n), backup: BEFORE_UPGRADE }),
  disaster: (world, n) => {
    const survivor = pick(world.stored.claims, n)?.name;
    for (const { name } of world.stored.claims) if (name !== survivor) spoil(world, name, true);
    return `every other volume is emptied, and ${request(world, "recover", `${survivor}/${world.now}`)}`;
  },

  newCA: (world, n) => {
    const [kind, { cas }] = [n % 2 ? "client" : "peer", world.stored] as const;
    world.store({ cas: { ...cas, [kind]: (cas[kind] ?? 0) + 1 } });
    return `the ${kind} CA is replaced`;
  },
  room: (world) => ((world.isFull = !world.isFull), `the nodes have ${world.isFull ? "no room" : "room again"}`),
  turn: (world) => (
    (world.lacksTurn = !world.lacksTurn),
    `other rollouts ${world.lacksTurn ? "take every turn" : "have ended"}`
  ),

  crash: (_, __, operator) => (operator.crash(), "the operator restarts"),
  mishaps: (_, n, operator) => {
    operator.mishaps = Array.from({ length: 30 }, (_, i) =>
      i % (2 + (n % 5)) === 0 ? pick(MISHAPS, n + i * i) : undefined,
    );
    return "calls begin to go wrong";
  },
  staleCache: (world, _, operator) => ((operator.staleUntil = world.now + 20_000), "the caches lag for 20 s"),
  eraseStatus: (world) => (world.setCluster({ lastStatus: undefined }), "status is erased"),
  loseStoredState: (world) =>
    world.stored.claims.some(({ clusterID }) => clusterID)
      ? (world.store({ storedState: undefined }), "the stored state is deleted")
      : undefined,
  loseRecords: toMember("loses its claim's annotations", (world, name) => {
    if (world.stored.storedState?.clusterID)
      world.setClaim(name, {
        memberID: undefined,
        clusterID: undefined,
        revision: undefined,
        currentRevision: undefined,
      });
  }),

  partition: toMember("is cut off from its peers, or comes back", (world, name) => toggle(world.cutOff, name)),
  blind: toMember("is hidden from the operator, or comes back", (world, name) => toggle(world.hidden, name)),
  node: (world, n) => (toggle(world.deadNodes, pick(NODES, n) ?? ""), `${pick(NODES, n)} dies, or comes back`),
  deletePod: toMember("has its Pod deleted", (world, name) => world.deletePod(name)),
  kill: toMember("is killed", (world, name) => world.processes.has(name) && endProcess(world, name, "killed")),
  deleteClaim: toMember("has its claim deleted", (world, name) => world.setClaim(name, { deleting: true })),
  empty: toMember("has its volume emptied", (world, name) => spoil(world, name, true)),
  damage: toMember("has its data damaged", (world, name) => spoil(world, name, false)),

  alter: (world, n) => {
    // Only a majority of sound members can tell which one is not.
    const [name = "", { spec }] = [pick(world.stored.claims, n)?.name, world.stored.cluster];
    const data = world.volumes.get(name)?.data;
    const isSound = !world.alarms.has("CORRUPT") && ![...world.volumes.values()].some((each) => each.data?.isAltered);
    if (data?.madeFor !== name || spec.replicas < 3 || !isSound || !isWhole(world)) return undefined;
    data.isAltered = true;
    if (n % 2) world.alarms.add("CORRUPT");
    return `${name} has its data altered${n % 2 ? ", and etcd raises CORRUPT" : ""}`;
  },
  bloat: (world, n) => {
    if (!world.hasQuorum || world.stored.claims.some(({ size }) => size < 3 * BLOAT)) return undefined;
    for (const { data } of world.volumes.values())
      if (data) Object.assign(data, { isBloated: true, isCrowded: n % 3 === 0 });
    if (n % 2 === 0) return "most keys are deleted and compacted";
    world.history = BLOAT;
    world.index++;
    world.alarms.add("NOSPACE");
    return "history fills the quota, and etcd raises NOSPACE";
  },
  cordon: (world, n) => {
    const name = pick(NODES, n) ?? "";
    toggle(world.cordoned, name);
    const isCordoned = world.cordoned.has(name);
    for (const pod of world.stored.pods)
      if (pod.node?.name === name) world.setPod(pod.name, { node: { name, isCordoned } });
    return `${name} is ${isCordoned ? "cordoned" : "open again"}`;
  },

  remove: byEtcdctl("removes a member", ({ membership }, id) => membership.remove(id)),
  update: byEtcdctl("changes a peer URL", (world, id) => world.membership.update(id, `https://${world.uid()}:2380`)),
  addLearner: byEtcdctl("adds a learner that never starts", (world) =>
    world.membership.add(`https://${world.uid()}:2380`, true),
  ),
  addVoter: byEtcdctl("adds a voter that never starts", (world) =>
    world.membership.add(`https://${world.uid()}:2380`, false),
  ),
} satisfies Record<string, Event>;
