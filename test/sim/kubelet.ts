/** The scheduler, the kubelets, and etcd's start. */
import { ANNOTATIONS } from "../../src/api/names.js";
import type { Template } from "../../src/api/spec.js";
import { minorOf } from "../../src/api/version.js";
import type { Pod } from "../../src/cluster/facts.js";
import { NO_PEER_ANSWERED } from "../../src/etcd/log.js";
import { checkSchemes, checkServing, checkTrust, hasCertificates, trustsIn } from "./certificates.js";
import { runDeletion } from "./deletion.js";
import { bootstrapOnCopy, runBackups, runRestoreJob } from "./restore.js";
import { runSource } from "./source.js";
import { GRACE_MS, NODES, type Volume, type World } from "./world.js";

export const MISSING_VERSION = "3.6.99";
export const OTHER_CLUSTER = "c-other";

/** A process serves on for this long after its Pod was deleted. */
const STOPPING_MS = 2000;

/** A required anti-affinity counts whichever of the two Pods has it. */
const repel = (world: World, a: Pod, b: Pod): boolean =>
  Boolean(world.runs.get(a.uid)?.avoids.includes(b.name) || world.runs.get(b.uid)?.avoids.includes(a.name));

function schedule(world: World, pod: Pod): void {
  const { name, unschedulable } = pod;
  const isOpen = (node: string): boolean =>
    !world.deadNodes.has(node) &&
    !world.stored.pods.some((other) => other.node?.name === node && repel(world, pod, other));
  const tiedTo = world.volumes.get(name)?.node;
  const load = (node: string): number => world.stored.pods.filter((pod) => pod.node?.name === node).length;
  const [node] = NODES.filter((each) => isOpen(each) && (tiedTo ?? each) === each).sort((a, b) => load(a) - load(b));
  if (!node || (world.isFull && !tiedTo) || world.claim(name)?.deleting !== false) {
    if (!unschedulable)
      world.setPod(name, { unschedulable: tiedTo ? "volume node affinity conflict" : "no node is ready" });
    return;
  }
  if (!tiedTo) world.volumes.set(name, { node });
  world.setClaim(name, { phase: "Bound" });
  world.setPod(name, { node: { name: node, isCordoned: world.cordoned.has(node) }, unschedulable: undefined });
}

const urlOf = (world: World, { uid }: Pod): string => world.runs.get(uid)?.peerURL ?? "";

function found(world: World, pod: Pod, volume: Volume, version: string): undefined {
  const isRepeat = world.bootstrapMemberUID === pod.uid && world.index === 0;
  // With every record and every volume gone, nothing can tell an old cluster from a new one.
  const records = [world.stored.storedState, ...world.stored.claims.filter(({ isKept }) => !isKept)].filter(
    (each) => each?.clusterID,
  );
  const hasData =
    world.index > 0 &&
    [...world.volumes].some(([name, { data }]) => data?.clusterID === world.clusterID && !world.claim(name)?.isKept);
  world.require(isRepeat || (records.length === 0 && !hasData), "5: an empty volume bootstrapped a second cluster");
  if (!isRepeat) {
    world.membership.etcdMembers = [];
    Object.assign(world, {
      clusterID: `c${pod.uid}`,
      bootstrapMemberUID: pod.uid,
      index: 0,
      clusterMinor: minorOf(version),
    });
  }
  const memberID = world.membership.etcdMembers[0]?.id ?? world.membership.enrol(urlOf(world, pod), false);
  volume.data = { clusterID: world.clusterID, memberID, madeFor: pod.name, index: 0 };
}

function join(world: World, pod: Pod, volume: Volume, version: string): string | undefined {
  const { etcdMembers } = world.membership;
  const own = urlOf(world, pod);
  const urls = (pod.annotations[ANNOTATIONS.initialCluster] ?? "").split(",").map((peer) => peer.split("=")[1] ?? "");
  const answers = etcdMembers.some(
    ({ id, peerURLs: [url = ""] }) => url !== own && urls.includes(url) && world.isUp(id),
  );
  if (!answers || world.cutOff.has(pod.name)) return NO_PEER_ANSWERED;
  if (
    urls.sort().join() !==
    etcdMembers
      .flatMap(({ peerURLs }) => peerURLs)
      .sort()
      .join()
  )
    return "member count is unequal";
  const etcdMember = etcdMembers.find(({ peerURLs }) => peerURLs.includes(own));
  if (!etcdMember) return "couldn't find local name in the initial cluster";
  if (etcdMember.name) return "member has already been bootstrapped";
  if (world.downgrade !== undefined || minorOf(version) < world.clusterMinor)
    return "incompatible with current running cluster";
  volume.data = {
    clusterID: world.clusterID,
    memberID: etcdMember.id,
    madeFor: pod.name,
    index: -1000,
    isAsleep: parseInt(etcdMember.id, 16) % 5 === 0,
    isBloated: world.processOf(world.leaderID)?.volume.data?.isBloated,
  };
  return undefined;
}

/** etcd's last words, unless it starts. */
function boot(world: World, pod: Pod, volume: Volume, { version, options }: Template): string | undefined {
  if ("bad" in options) return "flag provided but not defined: -bad";
  if (!volume.data)
    return (pod.annotations[ANNOTATIONS.initialClusterState] === "new" ? found : join)(world, pod, volume, version);
  if (volume.data.isDamaged) return "invalid database";
  bootstrapOnCopy(world, pod.name, volume, version);
  if (volume.data.clusterID === OTHER_CLUSTER) return undefined;
  if (!world.membership.etcdMember(volume.data.memberID))
    return "the member has been permanently removed from the cluster";
  return minorOf(version) < world.clusterMinor ? "invalid downgrade; server version is lower" : undefined;
}

export function endProcess(world: World, name: string, message: string): void {
  const pod = world.pod(name);
  world.processes.delete(name);
  if (!pod) return;
  const exit = {
    at: world.now,
    code: 1,
    reason: "Error",
    message,
    isDamage: /invalid database|bootstrapped/.test(message),
  };
  world.setPod(name, { ready: false, container: { started: false, restarts: pod.container.restarts, exit } });
}

function start(world: World, pod: Pod, volume: Volume): void {
  const run = world.runs.get(pod.uid);
  if (!run || world.now < run.tryAt) return;
  const restarts = pod.container.restarts + Number(pod.container.exit !== undefined || pod.container.started);
  run.tryAt = world.now + Math.min(10_000 * (2 ** restarts - 1), 300_000) + 1000;
  const { version } = run.template;
  if (version === MISSING_VERSION) {
    return world.setPod(pod.name, {
      container: { ...pod.container, waiting: { reason: "ImagePullBackOff", message: "not found" } },
    });
  }
  world.setPod(pod.name, { container: { started: true, restarts, runningSince: world.now } });
  const message = boot(world, pod, volume, run.template);
  if (message || !volume.data) return endProcess(world, pod.name, message ?? "");
  const { clusterID, memberID, madeFor } = volume.data;
  const foreign = madeFor === pod.name ? undefined : { clusterID, memberID };
  const trusts = hasCertificates(pod) ? trustsIn(world.stored.secrets[pod.name]) : [];
  world.processes.set(pod.name, {
    memberID: foreign ? "" : memberID,
    version,
    volume,
    foreign,
    startedAt: world.now,
    trusts,
  });
}

function tend(world: World, pod: Pod): void {
  const [process, volume] = [world.processes.get(pod.name), world.volumes.get(pod.name)];
  const isOnDeadNode = world.deadNodes.has(pod.node?.name ?? "");
  if (isOnDeadNode) world.processes.delete(pod.name);
  else if (pod.deleteBy !== undefined) {
    if (process && world.now < pod.deleteBy - GRACE_MS + STOPPING_MS) return;
    world.processes.delete(pod.name);
    return world.store({ pods: world.stored.pods.filter(({ uid }) => uid !== pod.uid) });
  } else if (!pod.node) return schedule(world, pod);
  else if (!process && volume && (world.stored.secrets[pod.name] || !hasCertificates(pod)))
    return start(world, pod, volume);
  const isBroken = world.runs.get(pod.uid)?.template.pod.containers?.[0]?.name === "broken";
  const crashes = world.now - (process?.startedAt ?? world.now) > 3000 ? 2 : 0;
  if (isBroken && (pod.otherContainer?.restarts ?? -1) < crashes)
    world.setPod(pod.name, {
      otherContainer: { name: "broken", restarts: crashes, exit: { code: 1, reason: "Error" } },
    });
  // The other cluster has one member, and so a quorum of its own.
  const ready =
    !isOnDeadNode &&
    !isBroken &&
    (process?.foreign?.clusterID === OTHER_CLUSTER || (world.hasQuorum && process?.upSince !== undefined));
  if (ready !== pod.ready) world.setPod(pod.name, { ready });
}

export function runKubernetes(world: World): void {
  for (const pod of world.stored.pods) tend(world, pod);
  if (world.source) runSource(world, world.source);
  if (world.isMigrating) checkSchemes(world);
  runRestoreJob(world);
  runBackups(world);
  if (world.stored.keyring?.server) checkServing(world);
  if (world.stored.cas.client || world.stored.cas.peer) checkTrust(world);
  // Only a Pod that has a node keeps a claim from going.
  const gone = world.stored.claims.filter(
    ({ deleting, name }) =>
      deleting && !world.pod(name)?.node && !(world.restoreJob?.member === name && world.restoreJob.hasWorked),
  );
  for (const { name } of gone) world.volumes.delete(name);
  if (gone.length > 0) world.store({ claims: world.stored.claims.filter((claim) => !gone.includes(claim)) });
  runDeletion(world);
  const { unlabelled, storedState } = world.stored;
  const exists = (key: string, [kind, name = ""] = key.split("/")): unknown =>
    kind === "ConfigMap" ? storedState : kind === "Pod" ? world.pod(name) : world.claim(name);
  if (!unlabelled.every((key) => exists(key))) world.store({ unlabelled: unlabelled.filter((key) => exists(key)) });
}
