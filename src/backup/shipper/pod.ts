import { folderOf } from "../../api/destination.js";
import { digest } from "../../api/digest.js";
import { ANNOTATIONS, clientName, LABELS, ordinalOf, serviceHost } from "../../api/names.js";
import type { Jobs } from "../../cluster/jobs.js";
import { agentOf, sizesFor, storeVolumes, type JobOrder } from "../../cluster/objects/job.js";
import { EVICTABLE, ownerOf, userMetadataOf } from "../../cluster/objects/metadata.js";
import { readCluster } from "../../cluster/observe/cluster.js";
import { readPod } from "../../cluster/observe/pod.js";
import { contentOf } from "../../kube/secret.js";
import { named, type Objects } from "../../kube/store.js";
import { packingOf } from "../choice.js";
import { accessOf } from "../job.js";

/** The Pod that ships the changes. Its annotation changes with all that it reads at its start. */
export async function shipperOrderOf(jobs: Jobs, objects: Objects): Promise<JobOrder> {
  const cluster = readCluster(objects.cluster);
  const { name, namespace, spec, lastStatus } = cluster;
  const { destination = {}, continuous, podTemplate } = spec.backup ?? {};
  const clusterID = lastStatus?.clusterID ?? "";
  const host = serviceHost(clientName(name), namespace);
  const key = `${folderOf(destination, cluster)}/${clusterID}`;
  const intervalMs = (continuous?.intervalSeconds ?? 0) * 1000;
  const task = { kind: "Ship", destination, key, host, clusterID, intervalMs, ...packingOf(spec.backup) } as const;
  // Any member shows how to log in, and the oldest voter changes least often.
  const voters = lastStatus?.members.filter((each) => each.memberJoined && ordinalOf(name, each.name) !== undefined);
  const member = voters?.[0]?.name ?? "";
  const pod = (voters ?? []).map((each) => named(objects.Pod, each.name)).find(Boolean);
  const own = podTemplate?.spec ?? {};
  const agent = agentOf(await jobs.agentImage(), task, own, { env: accessOf(cluster, member, pod && readPod(pod)) });
  const { labels, annotations } = userMetadataOf(cluster, podTemplate?.metadata);
  const order = {
    cluster: name,
    metadata: { namespace, generateName: `${name}-shipper-`, ownerReferences: [ownerOf(cluster)] },
    sizes: sizesFor(cluster),
    pod: own,
    parts: { containers: [agent], volumes: storeVolumes(task), restartPolicy: "Always" },
  };
  const { "ca.crt": ca, "tls.crt": certificate } = contentOf(named(objects.Secret, clientName(name)));
  const source = digest([order, labels, annotations, ca ?? "", certificate ?? ""]);
  const podMetadata = {
    labels: { ...labels, [LABELS.shipperOf]: name },
    annotations: { ...EVICTABLE, ...annotations, [ANNOTATIONS.source]: source },
  };
  return { ...order, podMetadata };
}
