/** The source of an adoption: a StatefulSet of members that quorate did not make, and their owner. */
import type { SourceFacts, WithdrawalFacts } from "../../src/features/adoption/facts.js";
import { minorOf } from "../../src/api/version.js";
import { servingSelectorOf } from "../../src/cluster/objects/service.js";
import type { Observation } from "../../src/cluster/observation.js";
import type { Outcome } from "../../src/plan/outcome.js";
import { adoptionOf } from "../../src/cluster/source.js";
import type { Step, StepOf } from "../../src/plan/step.js";
import type { EtcdMember } from "../../src/etcd/answers.js";
import type { Stored, World } from "./world.js";

export interface Source {
  size: number;
  replicas: number;
  version: string;
  /** Whether a member removes itself when its Pod stops, and adds itself back when it finds that it was removed. */
  isChartLike: boolean;
  selector: Record<string, string>;
  /** The member that each Pod's volume holds. */
  ids: Map<string, string>;
  /** Pods that have crashed, and those that a person has stopped for good. */
  down: Set<string>;
  stopped: Set<string>;
  /** When each Pod that is being deleted ends. */
  endsAt: Map<string, number>;
  /** Whether the Secret that opens the source has quorate's finalizer. */
  isSecretKept?: boolean;
  /** Whether the EtcdCluster's namespace, which is not the source's, is being deleted. */
  isNamespaceDeleted?: boolean;
}

const STOPPING_MS = 3000;
export const namesIn = ({ size }: Source): string[] => Array.from({ length: size }, (_, n) => `old-${n}`);
export const isSourceName = (name: string): boolean => name.startsWith("old-");
const urlOf = (name: string): string => `http://${name}.old-peers:2380`;
const isWanted = (source: Source, name: string): boolean =>
  namesIn(source).indexOf(name) < source.replicas && !source.stopped.has(name);
export const sourceVotersIn = (world: World): EtcdMember[] =>
  world.membership.voters.filter(({ peerURLs: [url = ""] }) => url.includes("old-peers"));

export function startSource(world: World, size: number, isChartLike: boolean): void {
  const version = String(world.stored.cluster.spec.version);
  const sets = { ids: new Map(), down: new Set<string>(), stopped: new Set<string>(), endsAt: new Map() };
  world.source = { size, replicas: size, version, isChartLike, selector: { app: "old" }, ...sets };
  Object.assign(world, { clusterID: "c-source", clusterMinor: minorOf(version), index: 10 });
  for (const name of namesIn(world.source))
    world.source.ids.set(name, world.membership.enrol(urlOf(name), false, name));
}

function stopPod(world: World, source: Source, name: string): void {
  if (!source.endsAt.has(name)) source.endsAt.set(name, world.now + STOPPING_MS);
  if (world.now < (source.endsAt.get(name) ?? 0)) return;
  if (source.isChartLike && world.hasQuorum && world.processes.has(name))
    world.membership.remove(source.ids.get(name) ?? "");
  world.processes.delete(name);
}

function startPod(world: World, source: Source, name: string): void {
  const { membership } = world;
  const isRemoved = !membership.etcdMember(source.ids.get(name));
  if (isRemoved && (!source.isChartLike || !world.hasQuorum || membership.add(urlOf(name), false))) return;
  const memberID = membership.etcdMembers.find(({ peerURLs }) => peerURLs.includes(urlOf(name)))?.id ?? "";
  const volume = { node: "", data: { clusterID: world.clusterID, memberID, madeFor: name, index: world.index } };
  source.ids.set(name, memberID);
  world.processes.set(name, { memberID, version: source.version, volume, startedAt: world.now, trusts: [] });
}

export function runSource(world: World, source: Source): void {
  const { conditions = [] } = world.stored.cluster.lastStatus ?? {};
  const told = /^Stop (\S+) now/.exec(conditions.find(({ type }) => type === "Adopted")?.message ?? "")?.[1];
  if (told) source.stopped.add(told);
  const wanted = /Start (.+) again/.exec(conditions.find(({ type }) => type === "Adopted")?.message ?? "")?.[1];
  for (const name of wanted?.split(", ") ?? []) source.stopped.delete(name);
  for (const name of namesIn(source)) {
    if (source.down.has(name)) world.processes.delete(name);
    else if (!isWanted(source, name)) stopPod(world, source, name);
    else if (!world.processes.has(name)) startPod(world, source, name);
  }
}

/** The members of the source that are down for now at most. */
export const keptIDsOf = ({ source }: World): (string | undefined)[] =>
  source ? namesIn(source).flatMap((name) => (isWanted(source, name) ? [source.ids.get(name)] : [])) : [];

export function sourceFactsOf(observed: Observation, source: Source): SourceFacts {
  const { statefulSetName } = adoptionOf(observed)?.source ?? observed.spec.adopt ?? {};
  const { replicas, selector } = source;
  const running = namesIn(source).flatMap((name, n) => (source.endsAt.has(name) ? [] : [n]));
  const identity = { clusterID: "c-source", memberID: "" };
  const backends = running.map((n) => ({ name: `old-${n}`, isReady: true, identity }));
  const ports = [{ port: 2379 }];
  const original = { selector: { app: "old" }, ports };
  return {
    missing: [],
    statefulSet: statefulSetName
      ? { name: "old", resourceVersion: "", replicas, start: 0, deletesClaims: false, running, backends }
      : undefined,
    service: { name: "old", resourceVersion: "", type: "ClusterIP", selector, ports, backends, original },
    inspection: { quota: 2 ** 30, hasAuth: false, selectors: [] },
  };
}

function markAdoption(world: World, { marker, hasFinalizer }: StepOf<"MarkAdoption">): void {
  world.setCluster({ adoptionMarker: marker, hasWithdrawFinalizer: hasFinalizer });
  if (hasFinalizer || !world.stored.cluster.awaitsWithdrawal) return;
  const isSourceGone = world.isCutoverAsked && !sourceVotersIn(world).some(({ id }) => keptIDsOf(world).includes(id));
  world.require(isSourceGone || isSourceAlone(world), "13: a deletion left members in the source");
  world.require(isSourceGone || world.source?.selector.app === "old", "13: a deletion left the Service without Pods");
  world.require(!world.source?.isSecretKept, "13: a deletion left its finalizer on the source's Secret");
  world.setCluster({ awaitsWithdrawal: false, deleting: true });
  delete world.source?.isNamespaceDeleted;
}

export function withdrawalFacts(observed: Observation, source: Source): WithdrawalFacts {
  const { isSecretKept = false, isNamespaceDeleted = false } = source;
  const exists = observed.cluster.adoptionMarker?.secretName !== undefined && (isSecretKept || !isNamespaceDeleted);
  return {
    secret: exists ? { hasFinalizer: isSecretKept, isDeleting: isNamespaceDeleted } : undefined,
    leftovers: [],
    isNamespaceDeleted: isNamespaceDeleted && observed.isRebuilt && adoptionOf(observed) !== undefined,
  };
}

const CREATIONS: Step["kind"][] = ["WriteStoredState", "CreateClaim", "StartPod"];

/** The effect of a step that only an adoption takes. */
export function takeSourceStep(world: World, step: Step, seen: Stored): Outcome | undefined {
  const source = world.source ?? {};
  const { cluster } = world.stored;
  if (world.source?.isNamespaceDeleted && CREATIONS.includes(step.kind))
    return { kind: "Refused", by: "Kubernetes", message: "the namespace is being terminated" };
  switch (step.kind) {
    case "SetSecretFinalizer":
      world.require(
        step.isPresent || !world.source?.isNamespaceDeleted || isSourceAlone(world),
        "13: the Secret went too early",
      );
      Object.assign(source, { isSecretKept: step.isPresent });
      return { kind: "Done" };
    case "MarkAdoption":
      if (["uid", "deleting", "awaitsWithdrawal", "adoptionMarker"].some((key) => cluster[key] !== seen.cluster[key]))
        return { kind: "Stale" };
      markAdoption(world, step);
      return { kind: "Done" };
    case "TurnService":
    case "RestoreService":
      Object.assign(source, {
        selector: step.kind === "TurnService" ? servingSelectorOf(cluster) : step.original.selector,
      });
      return { kind: "Done", memory: { serviceTurnedAt: world.now } };
    case "StopSourceMember":
      Object.assign(source, { replicas: step.replicas });
      return { kind: "Done" };
    default:
      return undefined;
  }
}

export function checkSourceStep(world: World, step: Step): void {
  const isAsked = world.isCutoverAsked;
  const ofSource = sourceVotersIn(world);
  const id = "member" in step ? step.member?.etcdMember?.id : undefined;
  const isRemoval = step.kind === "RemoveMember" && ofSource.some((member) => member.id === id);
  if (isRemoval || step.kind === "StopSourceMember" || step.kind === "TurnService")
    world.require(isAsked, "13: the source was changed before the cutover");
  if (isRemoval) world.require(!world.isUp(id), "13: a member of the source was removed while it ran");
  if (step.kind === "UpdatePeerURL" && ofSource.length > 0)
    world.require(step.member.address.peerURL.startsWith("http:"), "13: the source cannot dial a member");
  if (step.kind === "Promote" && !isAsked)
    world.require(2 * ofSource.length > world.membership.voters.length + 1, "13: the source lost its majority");
}

/** Whether etcd lists none but the source's own members. A call that commits late may have left a learner. */
export const isSourceAlone = (world: World): boolean =>
  world.membership.etcdMembers.every(
    (member) => sourceVotersIn(world).includes(member) || (member.isLearner && !member.name && world.isTamperedWith),
  );
