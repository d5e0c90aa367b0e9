/** Whose an object is, and the metadata that says so. People and tools change labels, so those alone do not decide. */
import {
  caName,
  clientName,
  GROUP,
  keyringName,
  LABELS,
  memberOfSecret,
  memberSecretName,
  ordinalOf,
  peerCAName,
  storedStateName,
  userSecretName,
} from "../../api/names.js";
import { STORED_STATE_KEY } from "../../api/stored-state.js";
import type { Kind, KubeObject } from "../../kube/kinds.js";
import type { Cluster } from "../facts.js";
import type { MetadataPatch } from "../../plan/step.js";
import { changesOf, EVICTABLE, keptAnnotationsFor, selectorOf, userMetadataOf, userPatch } from "./metadata.js";
import { KEYRING_KEY } from "./secret.js";

type Owner = Pick<Cluster, "name" | "uid">;

const hasOurKey = ({ metadata: { labels, annotations } }: KubeObject): boolean =>
  Object.keys({ ...labels, ...annotations }).some((key) => key.startsWith(`${GROUP}/`));

const holds = ({ data }: KubeObject, key: string): boolean => typeof data === "object" && data !== null && key in data;

/** Whether an object that has a name of this cluster's is this cluster's. */
export function isOwn(cluster: Owner, kind: Kind, object: KubeObject): boolean {
  const { name, labels, ownerReferences } = object.metadata;
  if (labels[LABELS.cluster] === cluster.name || ownerReferences.some(({ uid }) => uid === cluster.uid)) return true;
  // No other cluster gives these names, whatever the label says.
  if (kind === "ConfigMap") return holds(object, STORED_STATE_KEY);
  if (kind === "ControllerRevision") return holds(object, "version") && holds(object, "storage");
  if (kind === "PersistentVolumeClaim" || kind === "Pod") return hasOurKey(object);
  if (LABELS.cluster in labels) return false;
  return hasOurKey(object) || (name === keyringName(cluster.name) && holds(object, KEYRING_KEY));
}

/** A copy that a person made under another name has the labels too, and is theirs. */
export function hasOwnName({ name: cluster }: Owner, kind: Kind, { metadata: { name, labels } }: KubeObject): boolean {
  if (kind === "PersistentVolumeClaim" || kind === "Pod") return ordinalOf(cluster, name) !== undefined;
  if (kind === "ConfigMap") return name === storedStateName(cluster);
  if (kind !== "Secret") return true;
  const member = memberOfSecret(name);
  const isMembers = name === memberSecretName(member) && ordinalOf(cluster, member) !== undefined;
  const isUsers = name === userSecretName(cluster, labels[LABELS.user] ?? "");
  return isMembers || isUsers || [caName, peerCAName, keyringName, clientName].some((of) => of(cluster) === name);
}

/** A Pod gets the spec's metadata together with its role, so not here. */
function wantedOn(cluster: Cluster, kind: Kind, { metadata: { annotations } }: KubeObject): MetadataPatch {
  if (kind === "Pod") return { labels: {}, annotations: { ...EVICTABLE, ...annotations } };
  const own = kind === "PersistentVolumeClaim" ? cluster.spec.storage.metadata : undefined;
  const user = userPatch(userMetadataOf(cluster, own), annotations);
  const kept = keptAnnotationsFor({ ...annotations, ...user.annotations });
  return { labels: user.labels, annotations: { ...user.annotations, ...kept } };
}

/** What must change in the labels and annotations of one of the cluster's objects, if anything. */
export function missingMetadataOf(cluster: Cluster, kind: Kind, object: KubeObject): MetadataPatch | undefined {
  const { metadata } = object;
  const wanted = wantedOn(cluster, kind, object);
  const isMembers = kind === "Pod" || kind === "PersistentVolumeClaim";
  const identity = { ...selectorOf(cluster), ...(isMembers && { [LABELS.member]: metadata.name }) };
  const labels = changesOf({ ...wanted.labels, ...identity }, metadata.labels);
  const annotations = changesOf(wanted.annotations, metadata.annotations);
  return Object.keys({ ...labels, ...annotations }).length > 0 ? { labels, annotations } : undefined;
}
