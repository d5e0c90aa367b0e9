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
import type { MetadataPatch } from "../step.js";
import { KEPT_ANNOTATIONS, selectorOf } from "./metadata.js";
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

function withOption(options: string | undefined, option: string): string {
  return options?.split(",").some((each) => each.trim() === option) ? options : [options ?? [], option].flat().join();
}

/** The annotations that an object without an owner lacks. Options that others have set in them stay. */
export function keptAnnotationsFor({ metadata: { annotations } }: KubeObject): Record<string, string> {
  const wanted = Object.entries(KEPT_ANNOTATIONS).map(
    ([key, option]) => [key, withOption(annotations[key], option)] as const,
  );
  return Object.fromEntries(wanted.filter(([key, value]) => annotations[key] !== value));
}

/** The labels and annotations that one of the cluster's objects lacks, if any. */
export function missingMetadataOf(cluster: Owner, kind: Kind, object: KubeObject): MetadataPatch | undefined {
  const { name, labels: has } = object.metadata;
  const isMembers = kind === "Pod" || kind === "PersistentVolumeClaim";
  const wanted = Object.entries({ ...selectorOf(cluster), ...(isMembers && { [LABELS.member]: name }) });
  const labels = Object.fromEntries(wanted.filter(([key, value]) => has[key] !== value));
  const annotations = kind === "Pod" ? {} : keptAnnotationsFor(object);
  return Object.keys({ ...labels, ...annotations }).length > 0 ? { labels, annotations } : undefined;
}
