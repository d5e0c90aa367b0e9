/** Checks a step and a status against the truth of the world, which the operator never sees. The numbers are the invariants'. */
import { LABELS } from "../../src/api/names.js";
import type { Status } from "../../src/api/status.js";
import { minorOf } from "../../src/api/version.js";
import { isPeerURLOf, peerURL } from "../../src/member/facts/address.js";
import { quorumOf } from "../../src/cluster/quorum.js";
import type { Step } from "../../src/plan/step.js";
import { isTrustAtRest } from "./certificates.js";
import { OTHER_CLUSTER } from "./kubelet.js";
import { BLOAT } from "./raft.js";
import { canFinishRecovery } from "./restore.js";
import { checkSourceStep, keptIDsOf, sourceVotersIn } from "./source.js";
import type { Process, World } from "./world.js";

const isAltered = (world: World, id: string): boolean =>
  [...world.volumes.values()].some(({ data }) => data?.memberID === id && data.isAltered);

function checkQuorum(world: World, step: Step): void {
  if (!("member" in step) || !step.member || !world.hasQuorum) return;
  const id = step.member.etcdMember?.id;
  const others = world.membership.voters.filter((voter) => voter.id !== id);
  const isStopping = (voter: string): boolean =>
    [...world.processes].some(([name, { memberID }]) => memberID === voter && world.pod(name)?.deleteBy !== undefined);
  const up = others.filter((voter) => world.isUp(voter.id) && !isStopping(voter.id)).length;
  const isVoter = others.length < world.membership.voters.length;
  if (step.kind === "RemoveMember" && isVoter)
    world.require(up >= quorumOf(others.length), "3: a removal left no quorum");
  const stopsVoter =
    ["Restart", "DeletePod", "Defragment", "StopSourceMember"].includes(step.kind) && isVoter && world.isUp(id);
  if (stopsVoter && others.length >= 2 && world.stored.cluster.spec.replicas > 0) {
    world.require(up >= quorumOf(others.length + 1), "3: a restart left no quorum");
  }
}

/** Whether a volume holds the cluster's data, and will go on holding it if nobody does anything. */
function holdsCopy(world: World, name: string): boolean {
  const [data, claim, pod] = [world.volumes.get(name)?.data, world.claim(name), world.pod(name)];
  const isCopy = data !== undefined && data.clusterID === world.clusterID && !data.isDamaged && data.index >= 0;
  return isCopy && (claim?.deleting === false || (pod !== undefined && pod.deleteBy === undefined));
}

function checkCopies(world: World, step: Step): void {
  if (!("member" in step) || !step.member) return;
  const { name } = step.member;
  const isStop = (step.kind === "DeletePod" || step.kind === "Restart") && world.claim(name)?.deleting === true;
  if (step.kind !== "DeleteClaim" && !isStop) return;
  const isMarked = world.claim(name)?.foreignData !== undefined;
  world.require(step.kind !== "DeleteClaim" || !isMarked, "11: a claim with foreign data was deleted");
  if (world.index === 0 || !holdsCopy(world, name) || world.condemnedBy === world.stored.cluster.uid) return;
  // Until a recovered cluster has taken a write, the survivor holds all that it does.
  const survivor = world.stored.storedState?.clusterID ? undefined : world.stored.storedState?.recovery?.from;
  const source = survivor && world.claim(survivor)?.deleting === false ? world.volumes.get(survivor)?.data : undefined;
  if (survivor !== name && source && !source.isDamaged && source.index >= world.index) return;
  const isLast = !world.stored.claims.some((other) => other.name !== name && holdsCopy(world, other.name));
  world.require(!isLast || sourceVotersIn(world).length > 0, "11: the last copy of the data was destroyed");
}

function checkRestores(world: World, step: Step): void {
  const { cluster, storedState, backups, restores } = world.stored;
  if (
    step.kind === "LabelPod" &&
    step.metadata.labels[LABELS.serving] &&
    !world.processes.get(step.member.name)?.isReplaced
  )
    world.require(
      ![...world.processes.values()].some(({ isReplaced }) => isReplaced),
      "14: old and new members served at once",
    );
  if (step.kind !== "WriteStoredState") return;
  const { rollout, recovery, clusterID } = step.storedState;
  const restoredBy = storedState?.clusterID && !clusterID ? world.claim(recovery?.from ?? "")?.restoredBy : undefined;
  if (restoredBy && restoredBy.clusterID === storedState?.clusterID)
    world.require(
      restores.some(
        ({ uid, spec, status }) =>
          uid === restoredBy.uid && spec.source.backupName === "good" && !status?.completionTime,
      ),
      "14: the cluster was given up for a restore that had failed, or was called off",
    );
  const begins = rollout?.state === "Rolling" && rollout.revision !== storedState?.rollout?.revision;
  if (begins && cluster.spec.backup?.beforeUpgrade && minorOf(rollout.from) !== minorOf(rollout.to))
    world.require(
      backups.some(({ status }) => status?.phase === "Succeeded"),
      "14: an upgrade began without its backup",
    );
}

export function checkStep(world: World, step: Step): void {
  checkRestores(world, step);
  checkCopies(world, step);
  if (world.source) checkSourceStep(world, step);
  if (world.condemnedBy === world.stored.cluster.uid) return;
  checkQuorum(world, step);
  const { etcdMembers, voters } = world.membership;
  if (step.kind === "ClearAlarm" && step.alarm === "CORRUPT")
    world.require(
      voters.length === 1 || !voters.some(({ id }) => isAltered(world, id)),
      "1: CORRUPT was cleared while a voter's data differs",
    );
  if (step.kind === "Defragment") {
    world.require(
      !etcdMembers.some(({ id, isLearner }) => isLearner && world.isUp(id)),
      "3: a member was defragmented while a learner ran",
    );
    world.require(
      voters.length === 1 || step.member.etcdMember?.id !== world.leaderID,
      "3: the leader was defragmented",
    );
  }
  if (!("member" in step) || !step.member) return;
  const { name } = step.member;
  const data = world.volumes.get(name)?.data;
  const isListed = world.membership.etcdMembers.some(({ peerURLs }) =>
    peerURLs.some((url) => isPeerURLOf(world.stored.cluster, name, url)),
  );
  const isRetired =
    world.claim(name)?.retired &&
    data?.madeFor === name &&
    !data.isCopy &&
    ![world.clusterID, OTHER_CLUSTER].includes(data.clusterID);
  if (step.kind === "DeleteClaim" || step.kind === "StartPod")
    world.require(!isRetired, "6: a retired claim was deleted, or got a Pod");
  if (step.kind === "RemoveMember" && step.events?.[0]?.message.includes("dead for")) {
    const [downFor = 0, { repair }] = [world.downFor.get(step.member.etcdMember?.id ?? ""), world.stored.cluster.spec];
    world.require(
      downFor >= (repair.unhealthyTimeoutSeconds - 3) * 1000,
      "6: time without a quorum counted toward a member's death",
    );
  }
  if (step.kind === "Promote")
    world.require(data && data.index >= world.index - 100, "3: a learner that is behind got a vote");
  if (step.kind === "StartPod" && step.order.initialCluster.kind === "Join")
    world.require(isListed, "4: a Pod was started before etcd listed it");
  if (step.kind === "DeleteClaim")
    world.require(
      data?.madeFor !== name || !world.membership.etcdMember(data.memberID),
      "6: the data of a listed member was deleted",
    );
}

/** What a status is held against. */
export function truthOf(world: World): { hasQuorum: boolean; clusterID?: string; servesOtherData: boolean } {
  const isServed = ([name, { foreign }]: [string, Process]): boolean =>
    foreign !== undefined && world.pod(name)?.labels[LABELS.serving] !== undefined;
  return {
    hasQuorum: world.hasQuorum,
    clusterID: world.clusterID,
    servesOtherData: [...world.processes].some(isServed),
  };
}

export function checkStatus(world: World, { conditions, clusterID }: Status, truth: ReturnType<typeof truthOf>): void {
  const isTrue = (type: string): boolean => conditions.some((each) => each.type === type && each.status === "True");
  world.require(!isTrue("Ready") || isTrue("Available"), "7: Ready is True while Available is not");
  world.require(
    !isTrue("Ready") || (clusterID === truth.clusterID && !truth.servesOtherData),
    "12: Ready is True for other data than the cluster's",
  );
  world.require(!isTrue("Available") || truth.hasQuorum, "7: Available is True without a quorum");
  world.require(
    conditions.every(({ message }) => message !== "" && !/undefined|NaN|Infinity/.test(message)),
    "7: a condition names no cause",
  );
}

/** Whether a quorum's data has survived, so that the operator owes a whole cluster. */
export function isRecoverable(world: World): boolean {
  const { voters } = world.membership;
  // A volume that is too small for its data takes a person.
  if (world.alarms.has("NOSPACE") && world.stored.claims.some(({ size }) => size < 3 * BLOAT)) return false;
  const isRecovering = canFinishRecovery(world);
  if (isRecovering !== undefined) return isRecovering;
  const intact = [...world.volumes].filter(
    ([name, { data }]) =>
      data?.madeFor === name &&
      !data.isDamaged &&
      !data.isAltered &&
      (world.claim(name)?.deleting === false || world.processes.has(name)),
  );
  const holders = voters.filter(
    ({ id }) => keptIDsOf(world).includes(id) || intact.some(([, { data }]) => data?.memberID === id),
  );
  return voters.length === 0 || holders.length >= quorumOf(voters.length);
}

/** Exactly the wanted voters, all up, and nothing of any other member. */
export function isWhole(world: World): boolean {
  const { cluster, pods, services } = world.stored;
  const claims = world.stored.claims.filter(
    ({ retired, isKept, name, clusterID = world.clusterID }) =>
      (!retired && !isKept && clusterID === world.clusterID) || world.pod(name),
  );
  const { etcdMembers } = world.membership;
  // A spec that is refused takes no member away.
  const before = cluster.lastStatus?.reason === "PreCheckFailed" ? world.stored.storedState?.replicas : undefined;
  const replicas = Math.max(cluster.spec.replicas, before ?? 0);
  const isWell = etcdMembers.every(
    ({ id, name, isLearner, peerURLs }) => !isLearner && world.isUp(id) && peerURLs[0] === peerURL(cluster, name),
  );
  return (
    isWell && isTrustAtRest(world) && [etcdMembers, claims, pods, services].every(({ length }) => length === replicas)
  );
}
