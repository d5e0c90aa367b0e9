import { storedStateName } from "../../api/names.js";
import { KubeObject } from "../../kube/kinds.js";
import { named, type Objects } from "../../kube/store.js";
import { isUninstalling } from "../../kube/uninstall.js";
import type { Memory } from "../../plan/memory.js";
import { assemble } from "../assemble.js";
import type { Clients, Context } from "../context.js";
import type { Cluster, Facts } from "../facts.js";
import { outOfDateOf } from "../objects/out-of-date.js";
import { ownedObjectsOf } from "../objects/owned.js";
import { missingMetadataOf } from "../objects/ownership.js";
import { clusterIPOf } from "../objects/service.js";
import type { Observation } from "../observation.js";
import { readCluster, revisionsOf, storedStateOf } from "./cluster.js";
import type { Details } from "./details.js";
import { readEtcd } from "./etcd.js";
import { readPod } from "./pod.js";
import { readClaim } from "./pvc.js";

async function readMembers(
  cluster: Cluster,
  objects: Objects,
  details: Details,
): Promise<Pick<Facts, "pods" | "claims">> {
  const pods = await Promise.all(
    objects.Pod.map((object) =>
      details.ofPod(cluster.namespace, {
        ...readPod(object),
        missingMetadata: missingMetadataOf(cluster, "Pod", object),
      }),
    ),
  );
  const claims = objects.PersistentVolumeClaim.map(readClaim).map((claim) => {
    const pod = pods.find(({ name }) => name === claim.name);
    return details.ofClaim(cluster.namespace, claim, pod);
  });
  return { pods, claims: await Promise.all(claims) };
}

async function findAwaitingDNS({ dns }: Clients, { members }: Observation, services: KubeObject[]): Promise<string[]> {
  const names: string[] = [];
  for (const { name, state, etcdMember, peerIP } of members) {
    const service = state === "Planned" && !etcdMember && !peerIP && named(services, name);
    if (service && (await dns.isPending(service, services))) names.push(name);
  }
  return names;
}

/** Reads etcd after Kubernetes, so that etcd's state is never the older of the two. */
export async function observeCluster(
  clients: Clients,
  labelled: Objects,
  memory: Memory,
  knownMembers: string[],
): Promise<Context> {
  const { details, links, unlabelled, settings } = clients;
  const cluster = readCluster(labelled.cluster);
  const objects = await unlabelled.complete(cluster, labelled, knownMembers);
  const stored = {
    cluster,
    clusterIPs: Object.fromEntries(objects.Service.map((service) => [service.metadata.name, clusterIPOf(service)])),
    ...storedStateOf(named(objects.ConfigMap, storedStateName(cluster.name))),
    ...(await readMembers(cluster, objects, details)),
    revisions: revisionsOf(objects.ControllerRevision),
    hasOrphans: [...objects.Pod, ...objects.Service].some(({ metadata }) => metadata.ownerReferences.length === 0),
  };
  const mayHavePullFailure =
    stored.storedState?.failedJoin ??
    stored.pods.find(({ container }) => container.waiting?.reason.includes("ImagePull"));
  const pullSecrets = mayHavePullFailure && (await details.pullSecretsOf(cluster));
  const etcd = await readEtcd(stored, memory, { secrets: objects.Secret, links, details });
  const observed = assemble({ ...stored, ...etcd, pullSecrets, now: Date.now() }, memory);
  if (cluster.deleting && cluster.hasFinalizer)
    observed.isUninstalling = await isUninstalling(clients.api, "EtcdCluster");
  if (observed.hasQuorum) observed.awaitingDNS = await findAwaitingDNS(clients, observed, objects.Service);
  const owned = ownedObjectsOf(observed, settings);
  observed.outOfDate = outOfDateOf(observed, owned, objects);
  return { ...clients, observed, objects, owned };
}
