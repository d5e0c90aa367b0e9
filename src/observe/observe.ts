import { ledgerName } from "../api/names.js";
import type { Links } from "../etcd/links.js";
import { oncePerObject } from "../api/once.js";
import { named, type Objects } from "../kube/store.js";
import type { Cluster, Facts } from "../model/facts.js";
import type { Memory } from "../model/memory.js";
import { assemble, type Observation } from "../model/observation.js";
import { supportOf, type Support } from "../resources/support.js";
import { claimOf } from "./claim.js";
import { ledgerOf, readCluster, revisionsOf } from "./cluster.js";
import type { Details } from "./details.js";
import { driftOf } from "./drift.js";
import { readEtcd } from "./etcd.js";
import { podOf } from "./pod.js";
import type { Auditor } from "./auditor.js";
import { readVault, type Vault } from "./secrets.js";
import type { KubeObject } from "../kube/kinds.js";
import { backupOf, oldestFirst } from "./backup.js";
import type { Unlabelled } from "./unlabelled.js";

export interface Senses {
  details: Details;
  links: Links;
  auditor: Auditor;
  unlabelled: Unlabelled;
  /** The members of the last observation. */
  knownMembers: string[];
  clusterDomain: string;
  monitorLabels: Record<string, string>;
  backups: KubeObject[];
}

/** An Observation, with what it was made from. `act` needs that too. */
export interface Scene {
  observation: Observation;
  objects: Objects;
  support: Support;
  vault: Vault;
}

const readClaim = oncePerObject(claimOf);

async function readMembers(
  cluster: Cluster,
  objects: Objects,
  details: Details,
): Promise<Pick<Facts, "pods" | "claims">> {
  const pods = await Promise.all(objects.Pod.map((object) => details.ofPod(cluster.namespace, podOf(object))));
  const claims = objects.PersistentVolumeClaim.map(readClaim).map((claim) =>
    details.ofClaim(
      cluster.namespace,
      claim,
      pods.find(({ name }) => name === claim.name),
    ),
  );
  return { pods, claims: await Promise.all(claims) };
}

/** Reads etcd after Kubernetes, so that what etcd says is never the older word. */
export async function observe(
  labelled: Objects,
  memory: Memory,
  { details, links, auditor, unlabelled, knownMembers, clusterDomain, monitorLabels, backups }: Senses,
): Promise<Scene> {
  const cluster = readCluster(labelled.cluster);
  const objects = await unlabelled.complete(cluster, labelled, knownMembers);
  const stored = {
    cluster,
    ...ledgerOf(named(objects.ConfigMap, ledgerName(cluster.name))),
    ...(await readMembers(cluster, objects, details)),
    revisions: revisionsOf(objects.ControllerRevision),
    hasOrphans: [...objects.Pod, ...objects.Service].some(({ metadata }) => metadata.ownerReferences.length === 0),
  };
  const hasPullTrouble =
    stored.ledger?.failedJoin ?? stored.pods.find(({ container }) => container.waiting?.reason.includes("ImagePull"));
  const pullSecrets = hasPullTrouble && (await details.pullSecretsOf(cluster));
  const seedJob = await details.seedJobOf(cluster.namespace, stored.claims);
  const etcd = await readEtcd(stored, objects.Secret, memory, { links, details });
  const assembled = assemble(
    { ...stored, ...etcd, pullSecrets, seedJob, backups: oldestFirst(backups).map(backupOf), now: Date.now() },
    memory,
  );
  const support = supportOf(assembled, clusterDomain, monitorLabels);
  const vault = await readVault(assembled, support.secrets, objects.Secret, { details, links });
  const observation = {
    ...assembled,
    drift: driftOf(assembled, support, objects, vault),
    certificates: vault.trust?.certificates,
    users: vault.roll?.users,
    audit: auditor.consult(assembled),
  };
  return { observation, objects, support, vault };
}
