import { ANNOTATIONS, clientName, ordinalOf, PORTS, serviceHost } from "../../api/names.js";
import type { LeaderReport, Probe } from "../../etcd/answers.js";
import type { Endpoint } from "../../etcd/endpoint.js";
import { readReport, readSigns, readVersions } from "../../etcd/http.js";
import type { Links } from "../../etcd/links.js";
import type { KubeObject } from "../../kube/kinds.js";
import { named } from "../../kube/store.js";
import { runsWithTLS } from "../../member/facts/address.js";
import { OVERDUE_MS } from "../../member/facts/facts.js";
import type { Memory } from "../../plan/memory.js";
import type { Facts, KubeFacts, Pod } from "../facts.js";
import { quorumViewOf } from "../quorum.js";
import { adoptionOf } from "../source.js";
import { clientCredentialsIn, peerCredentialsOf, rootPasswordOf, tokenKeyOf } from "./credentials.js";
import type { Details } from "./details.js";
import { probeWithSource } from "./source.js";

interface Means {
  secrets: KubeObject[];
  links: Links;
  details: Details;
}

const LOG_HELPS_MS = 3000;

/** A retired member has no quorum, so asking it would hold up every pass. It is asked only if its Pod does not end. */
const isOnItsWayOut = ({ cluster, storedState }: KubeFacts, { name, deleteBy = Infinity }: Pod): boolean =>
  (ordinalOf(cluster.name, name) ?? 0) < (storedState?.recovery?.below ?? 0) && Date.now() < deleteBy + OVERDUE_MS / 2;

async function probeAll(facts: KubeFacts, means: Means): Promise<Facts["probes"]> {
  const { cluster, pods, revisions } = facts;
  const { secrets } = means;
  const running = pods.filter((pod) => pod.ip && !pod.ended && !isOnItsWayOut(facts, pod));
  const secret = named(secrets, clientName(cluster.name));
  const credentials = secret && clientCredentialsIn(secret);
  const password = await rootPasswordOf(facts, secrets, means.details);
  const mayShowOthers = Object.values(revisions).some(({ serverCertificate }) => serverCertificate);
  const endpointOf = (pod: Pod): Endpoint => ({
    ip: pod.ip ?? "",
    name: serviceHost(pod.name, cluster.namespace),
    ports: PORTS,
    serverName: mayShowOthers ? serviceHost(clientName(cluster.name), cluster.namespace) : undefined,
    tokenKey: ANNOTATIONS.login in pod.annotations ? tokenKeyOf(cluster.name, secrets) : undefined,
    ...(runsWithTLS(cluster, pod) ? { credentials } : { password }),
  });
  const open = running.filter((pod) => credentials ?? !runsWithTLS(cluster, pod));
  const refusal: Probe = { kind: "Refusal", message: `the Secret ${clientName(cluster.name)} holds no certificate` };
  const probes = await probeWithSource(
    facts,
    Object.fromEntries(open.map((pod) => [pod.name, endpointOf(pod)])),
    means,
  );
  // An etcd that is stopping waits a second for each client that keeps its connection open.
  for (const { name, deleteBy } of open) if (deleteBy) means.links.clientOf(name)?.release();
  return { ...Object.fromEntries(running.map(({ name }) => [name, refusal])), ...probes };
}

async function versionsOf(
  { pods }: KubeFacts,
  member: string,
  { links, secrets }: Means,
): ReturnType<typeof readVersions> {
  const pod = pods.find(({ name }) => name === member);
  const endpoint = pod && links.clientOf(member)?.endpoint;
  return endpoint ? readVersions(endpoint, peerCredentialsOf(pod, secrets)).catch(() => ({})) : {};
}

const hasOneRevision = ({ storedState, claims }: KubeFacts): boolean =>
  storedState?.rollout?.state !== "Rolling" &&
  claims.every(({ revision, retired }) => retired ?? revision === storedState?.good);

/** The metrics page is long, so the leader is asked for it only when the plan may need it. */
async function askLeader(facts: KubeFacts, probes: Facts["probes"], means: Means): Promise<LeaderReport | undefined> {
  const { asked, etcdMembers } = quorumViewOf({ ...facts, probes });
  const healthy = Object.values(probes).filter((probe) => probe.kind === "Answer" && probe.isLinearizable);
  const isOnOneRevision = hasOneRevision(facts);
  const client = means.links.clientOf(asked);
  const answer = probes[asked ?? ""];
  const isAtRest = healthy.length === etcdMembers.length && isOnOneRevision && !adoptionOf(facts);
  if (!client || answer?.kind !== "Answer" || isAtRest) return undefined;
  const [report, versions] = await Promise.all([
    readReport(client.endpoint).catch(() => undefined),
    isOnOneRevision ? undefined : versionsOf(facts, asked ?? "", means),
  ]);
  return (
    report && {
      ...report,
      clusterMinor: versions?.clusterMinor,
      memberID: answer.memberID,
      isLeader: answer.leaderID === answer.memberID,
    }
  );
}

async function withStorageVersions(facts: KubeFacts, probes: Facts["probes"], means: Means): Promise<Facts["probes"]> {
  const detailed = Object.entries(probes).map(async ([name, probe]): Promise<[string, Probe]> => [
    name,
    probe.kind === "Answer" ? { ...probe, storageMinor: (await versionsOf(facts, name, means)).storageMinor } : probe,
  ]);
  return Object.fromEntries(await Promise.all(detailed));
}

/** Only the metrics page tells that an answer from another member really comes from this Pod's process. */
async function withProcesses({ claims }: KubeFacts, probes: Facts["probes"], links: Links): Promise<Facts["probes"]> {
  const detailed = { ...probes };
  for (const { name, memberID } of claims) {
    const probe = probes[name];
    const client = links.clientOf(name);
    if (!client || probe?.kind !== "Answer" || probe.process || probe.memberID === memberID) continue;
    detailed[name] = { ...probe, ...(await readSigns(client.endpoint).catch(() => undefined)) };
  }
  return detailed;
}

/** A learner's log can show at once that the leader reaches it. A few seconds of connection show the same. */
async function withInboundPeers(
  facts: KubeFacts,
  probes: Facts["probes"],
  { clocks }: Memory,
  details: Details,
): Promise<Facts["probes"]> {
  const learnerID = quorumViewOf({ ...facts, probes }).etcdMembers.find(({ isLearner }) => isLearner)?.id;
  for (const pod of facts.pods) {
    const probe = probes[pod.name];
    const known = clocks[pod.name];
    const isOpen = !known?.isReachedByLeader && (known?.connectedFor ?? 0) < LOG_HELPS_MS;
    if (isOpen && probe?.kind === "Answer" && probe.memberID === learnerID)
      return {
        ...probes,
        [pod.name]: { ...probe, inboundPeers: await details.inboundPeersOf(facts.cluster.namespace, pod) },
      };
  }
  return probes;
}

export async function readEtcd(
  facts: KubeFacts,
  memory: Memory,
  means: Means,
): Promise<Pick<Facts, "probes" | "leaderReport">> {
  const replies = await withProcesses(facts, await probeAll(facts, means), means.links);
  const [probes, leaderReport] = await Promise.all([
    withInboundPeers(facts, replies, memory, means.details),
    askLeader(facts, replies, means),
  ]);
  return {
    probes: facts.storedState?.downgrade === undefined ? probes : await withStorageVersions(facts, probes, means),
    leaderReport,
  };
}
