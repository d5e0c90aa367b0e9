/** What each step does to the world, with the preconditions that the real clients send. */
import { ANNOTATIONS, LABELS } from "../../src/api/names.js";
import { parseQuantity } from "../../src/api/quantity.js";
import type { Template } from "../../src/api/spec.js";
import { adoptionRecordOf } from "../../src/cluster/source.js";
import type { Comparisons } from "../../src/features/maintenance/facts.js";
import { drainsItself } from "../../src/member/facts/facts.js";
import type { Member } from "../../src/member/facts/member.js";
import { initialClusterAnnotations } from "../../src/member/objects/initial-cluster.js";
import type { Outcome } from "../../src/plan/outcome.js";
import type { MetadataPatch, ObjectChange, Step, StepOf } from "../../src/plan/step.js";
import { podHashOf } from "../../src/revision/revision.js";
import { endProcess } from "./kubelet.js";
import { restoreRecordsIn, takeRestoreStep } from "./restore.js";
import { takeSourceStep } from "./source.js";
import { USERS, type Stored, type World } from "./world.js";

const [DONE, STALE] = [{ kind: "Done" }, { kind: "Stale" }] as const;

function when(holds: boolean, write: () => void): Outcome {
  if (holds) write();
  return holds ? DONE : STALE;
}

function merged(current: Record<string, string>, patch: MetadataPatch["labels"]): Record<string, string> {
  return Object.fromEntries(
    Object.entries({ ...current, ...patch }).filter((pair): pair is [string, string] => pair[1] !== null),
  );
}

function patchPod(
  world: World,
  { name, pod }: Member,
  { labels = {}, annotations = {} }: Partial<MetadataPatch>,
): Outcome {
  const live = world.pod(name);
  if (!live || live.uid !== pod?.uid) return STALE;
  world.setPod(name, {
    hasOwner: true,
    labels: merged(live.labels, labels),
    annotations: merged(live.annotations, annotations),
  });
  return DONE;
}

function onClaim(world: World, { name, claim }: Member, change: Parameters<World["setClaim"]>[1]): Outcome {
  return when(world.claim(name)?.uid === claim?.uid, () => world.setClaim(name, change));
}

function record(world: World, { member, annotations = {}, labels = {} }: StepOf<"RecordMember">): Outcome {
  const names = [
    "memberID",
    "clusterID",
    "revision",
    "currentRevision",
    "namespace",
    "scheme",
    "restore",
    "retired",
    "foreignData",
    "adoption",
  ] as const;
  const keys = names.filter((key) => ANNOTATIONS[key] in annotations);
  const change = {
    ...Object.fromEntries(keys.map((key) => [key, annotations[ANNOTATIONS[key]] ?? undefined])),
    ...restoreRecordsIn(annotations),
    ...(annotations[ANNOTATIONS.address] && { address: member.address }),
  };
  return onClaim(world, member, LABELS.kept in labels ? { ...change, isKept: labels[LABELS.kept] !== null } : change);
}

function applyChange(world: World, { action, kind, name }: ObjectChange): void {
  const { services } = world.stored;
  if (action === "Label") return putLabelsBack(world, `${kind}/${name}`);
  if (kind === "ConfigMap") return world.store({ storedState: undefined });
  const others = services.filter((each) => each !== name);
  world.store(action === "Apply" ? { services: [...others, name], hasOrphans: false } : { services: others });
}

const OVER_QUOTA: Outcome = { kind: "Refused", by: "Kubernetes", message: "exceeded quota" };
const isOverQuota = (world: World, template?: Template): boolean =>
  world.hasQuota && "large" in (template?.options ?? {});

function putLabelsBack(world: World, key: string): void {
  world.store({ unlabelled: world.stored.unlabelled.filter((each) => each !== key) });
}

function createClaim(
  world: World,
  { name, revision, isRestored, restoredBy }: StepOf<"CreateClaim">,
  seen: Stored,
): Outcome {
  const adoption = adoptionRecordOf(seen);
  const { size, storageClassName = "local" } = revision.template.storage;
  const claim = {
    name,
    uid: world.uid(),
    deleting: false,
    phase: "Pending",
    storageClassName,
    revision: revision.name,
    quotaFollowsVolume: true,
    adoption: adoption && JSON.stringify(adoption),
    restore: isRestored ? "Pending" : undefined,
    restoredBy,
  } as const;
  // A claim that is in the way gets its labels back.
  if (world.claim(name)) putLabelsBack(world, `PersistentVolumeClaim/${name}`);
  return when(!world.claim(name), () =>
    world.store({ claims: [...world.stored.claims, { ...claim, size: parseQuantity(size) ?? 0 }] }),
  );
}

function startPod(world: World, { member: { name }, order }: StepOf<"StartPod">): Outcome {
  return when(!world.pod(name), () => {
    const initialCluster = initialClusterAnnotations({ name, address: order.address }, order.initialCluster, 0);
    const annotations = merged(
      {
        ...initialCluster,
        [ANNOTATIONS.podHash]: podHashOf(order.template),
        [ANNOTATIONS.quota]: String(order.quota),
        [ANNOTATIONS.quotaFrom]: "capacity",
        ...(order.trusts && { [ANNOTATIONS.trusts]: order.trusts.join() }),
        [ANNOTATIONS.source]: world.stored.secrets[name]?.version ?? "",
      },
      order.metadata.annotations,
    );
    const state = { hasOwner: true, ended: false, ready: false, container: { started: false, restarts: 0 } };
    const pod = {
      name,
      uid: world.uid(),
      createdAt: world.now,
      labels: merged({}, order.metadata.labels),
      annotations,
      schemes: order.schemes,
      hasPreStopSleep: true,
      ...state,
    };
    const avoids = order.template.placement?.spread === "Required" ? order.others : [];
    world.runs.set(pod.uid, {
      template: order.template,
      tryAt: world.now + 1000,
      avoids,
      peerURL: order.address.peerURL,
    });
    world.store({ pods: [...world.stored.pods, pod] });
  });
}

function deletePod(world: World, member: Member, keepsLabel = false): Outcome {
  const outcome = patchPod(world, member, { labels: keepsLabel ? {} : { [LABELS.serving]: null } });
  return when(outcome === DONE, () => world.deletePod(member.name));
}

function callEtcd(world: World, call: () => string | undefined | void): Outcome {
  const message = world.hasQuorum ? call() : "etcdserver: request timed out";
  return message ? { kind: "Refused", by: "etcd", message } : DONE;
}

function defragment(world: World, { name }: Member): string | undefined {
  const data = world.volumes.get(name)?.data;
  if (!data?.isCrowded) return void delete data?.isBloated;
  data.isCrowded = false;
  if (world.processes.has(name)) endProcess(world, name, "killed");
  return "no space left on device";
}

function enableDowngrade(world: World, minor: number): string | undefined {
  if (world.clusterMinor !== minor + 1) return "etcdserver: invalid downgrade target version";
  world.downgrade = world.clusterMinor = minor;
  return undefined;
}

/** What a step was planned on. */
interface Sight {
  seen: Stored;
  inputs: string;
  comparisons: Comparisons;
}

/** With `isCutOff`, a step of two writes makes only its first. */
export function take(world: World, step: Step, { seen, inputs, comparisons }: Sight, isCutOff = false): Outcome {
  const { membership, stored } = world;
  const writeStoredState = (storedState: Stored["storedState"]): Outcome =>
    when(stored.storedState === seen.storedState, () => world.store({ storedState }));
  const id = "member" in step ? (step.member?.etcdMember?.id ?? "") : "";
  const ofSource = takeSourceStep(world, step, seen);
  if (ofSource) return ofSource;
  switch (step.kind) {
    case "SetFinalizer":
      return when(seen.cluster.uid === stored.cluster.uid && seen.cluster.deleting === stored.cluster.deleting, () =>
        world.setCluster({ hasFinalizer: step.isPresent }),
      );
    case "WriteStoredState":
      return writeStoredState(step.storedState);
    case "StoreRevision":
      return when(true, () =>
        world.store({ revisions: { ...stored.revisions, [step.revision.name]: step.revision.template } }),
      );
    case "ApplyChange":
      return when(true, () => applyChange(world, step.change));
    case "CreateClaim":
      return createClaim(world, step, seen);
    case "StartRestoreJob":
    case "DeleteRestoreJob":
    case "ReportRestore":
    case "SetVersion":
      return takeRestoreStep(world, step, seen, inputs) ? DONE : STALE;
    case "CreateBackup":
      return when(true, () => world.store({ backups: [...stored.backups, { ...step, createdAt: world.now }] }));
    case "RecordMember":
      return record(world, step);
    case "GrowClaim":
      return onClaim(world, step.member, { size: parseQuantity(step.size) ?? 0 });
    case "SetAttributesClass":
      return onClaim(world, step.member, { attributesClass: step.className });
    case "DeleteClaim":
      return onClaim(world, step.member, isCutOff ? {} : { deleting: true });
    case "StartPod":
      return isOverQuota(world, step.order.template) ? OVER_QUOTA : startPod(world, step);
    case "SetInitialCluster":
      return patchPod(world, step.member, {
        annotations: initialClusterAnnotations(step.member, step.initialCluster, world.now),
      });
    case "LabelPod":
      return patchPod(world, step.member, step.metadata);
    case "RestartInPlace":
      return take(world, step.patch, { seen, inputs, comparisons });
    case "DeletePod":
      return isOverQuota(world, step.next) ? OVER_QUOTA : deletePod(world, step.member);
    case "Restart": {
      if (step.member.pod && isOverQuota(world, step.revision.template)) return OVER_QUOTA;
      const first = onClaim(world, step.member, { revision: step.revision.name });
      if (isCutOff || first !== DONE || !step.member.pod) return first;
      return deletePod(world, step.member, drainsItself(step.member));
    }
    case "AddLearner":
      return callEtcd(world, () => membership.add(step.member.address.peerURL, true));
    case "Promote":
      return callEtcd(world, () => membership.promote(id));
    case "UpdatePeerURL":
      return callEtcd(world, () => membership.update(id, step.member.address.peerURL));
    case "RemoveMember":
      return callEtcd(world, () => membership.remove(id));
    case "MoveLeader":
      return callEtcd(world, () => void (world.leaderID = step.to.etcdMember?.id));
    case "CompareHashes":
      return { kind: "Done", memory: { canaryHash: { member: step.member.name, at: world.now } } };
    case "CheckHashes": {
      const isAltered = (name: string): boolean => world.volumes.get(name)?.data?.isAltered === true;
      const groups = [
        step.voters.filter((name) => !isAltered(name)),
        ...step.voters.filter(isAltered).map((name) => [name]),
      ];
      comparisons.last = comparisons.lastGood = {
        ...step,
        groups: groups.filter(({ length }) => length > 0),
        endedAt: world.now,
      };
      return DONE;
    }
    case "WakeUp":
      for (const { volume } of world.processes.values()) delete volume.data?.isAsleep;
      return { kind: "Done", memory: { wokenAt: world.now } };
    case "CreateCA":
      return when(!(step.name in stored.cas), () => world.store({ cas: { ...stored.cas, [step.name]: 0 } }));
    case "WriteKeyring":
      return when(stored.keyring === seen.keyring, () =>
        world.store({ keyring: { client: step.client, peer: step.peer, server: step.server } }),
      );
    case "WriteSecret": {
      const secret = seen.keyring && { [step.name]: { version: world.uid(), keyring: seen.keyring } };
      return when(stored.secrets[step.name] === seen.secrets[step.name], () =>
        world.store({ secrets: { ...stored.secrets, ...secret } }),
      );
    }
    case "RefreshSecretVolume":
      return patchPod(world, step.member, { annotations: { [ANNOTATIONS.source]: step.version } });
    case "Compact": {
      const outcome = callEtcd(world, () => void (world.history = 0));
      return outcome === DONE
        ? { kind: "Done", memory: { compacted: { revision: step.revision, at: world.now } } }
        : outcome;
    }
    case "Defragment":
      return callEtcd(world, () => defragment(world, step.member));
    case "ClearAlarm":
      return callEtcd(world, () => void world.alarms.delete(step.alarm));
    case "ApplyUsers": {
      const users = seen.cluster.spec.auth.enabled ? { applied: USERS.digest, taken: [] } : undefined;
      return isCutOff ? DONE : writeStoredState(seen.storedState && { ...seen.storedState, users });
    }
    case "EnableDowngrade":
      return callEtcd(world, () => enableDowngrade(world, step.minor));
    case "CancelDowngrade":
      world.downgrade = undefined;
      return isCutOff ? DONE : writeStoredState(seen.storedState && { ...seen.storedState, downgrade: undefined });
  }
}
