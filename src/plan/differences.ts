/** Finds the fields in which an object differs from what quorate writes, and explains a write that does not last. */
import type { Difference, Step } from "./step.js";

const childPath = (path: string, key: string): string =>
  /^[a-z]\w*$/i.test(key) ? `${path}${path && "."}${key}` : `${path}[${key}]`;

/** Fields that the API server or others have added do not count. A wanted value of null means that the field is absent. */
export function findDifferences(actual: unknown, wanted: unknown, path = ""): Difference[] {
  const isMissing = actual === undefined;
  if (wanted === undefined || (actual ?? null) === wanted) return [];
  if (typeof wanted !== "object" || wanted === null) return [{ path, isMissing }];
  // The API server drops an empty list.
  if (Array.isArray(wanted) && (Array.isArray(actual) ? actual.length : 0) !== wanted.length)
    return [{ path, isMissing }];
  const fields = new Map(Object.entries(typeof actual === "object" && actual !== null ? actual : {}));
  return Object.entries(wanted).flatMap(([key, value]) =>
    findDifferences(fields.get(key), value, childPath(path, key)),
  );
}

/** The fields that a step is due to correct. */
function dueFields(step: Step): Difference[] {
  if (step.kind === "ApplyChange") return step.change.differences ?? [];
  if (step.kind === "LabelPod") return findDifferences({ metadata: step.member.pod }, { metadata: step.metadata });
  if (step.kind === "SetAttributesClass")
    return findDifferences(step.member.pvc?.attributesClass, step.className, "spec.volumeAttributesClassName");
  if (step.kind === "GrowPVC") return [{ path: "spec.resources.requests.storage", isMissing: false }];
  if (step.kind !== "RecordMember") return [];
  return Object.keys(step.annotations ?? {}).map((key) => ({
    path: childPath("metadata.annotations", key),
    isMissing: false,
  }));
}

const MAX_NAMED_FIELDS = 5;

const listPaths = (differences: Difference[]): string =>
  differences
    .slice(0, MAX_NAMED_FIELDS)
    .map(({ path }) => path)
    .join(", ");

/** Names the fields that a write fails to set, with the likely cause and what to do. */
export function explainUndone(step: Step): string {
  const fields = dueFields(step);
  // Every version of Kubernetes stores labels and annotations.
  const dropped = fields.filter(({ path, isMissing }) => isMissing && !path.startsWith("metadata."));
  const changed = fields.filter((field) => !dropped.includes(field));
  const onDropped =
    `The API server drops ${listPaths(dropped)}, as it does when its version or feature gates lack a field, or a ` +
    "webhook removes it. Remove the field from the EtcdCluster, or enable it in Kubernetes.";
  const onChanged = `Look for a mutating webhook or another controller that changes ${listPaths(changed) || "this object"}.`;
  if (dropped.length === 0) return onChanged;
  return changed.length > 0 ? `${onDropped} ${onChanged}` : onDropped;
}

/** Server-side apply and strict validation refuse a field that the API server does not know, and do not drop it. */
export function explainUnknownField(message: string): string {
  const [, applied, created] = /\.([\w.]+): field not declared in schema|unknown field "([^"]+)"/.exec(message) ?? [];
  const field = applied ?? created;
  return field
    ? ` This version of Kubernetes has no field ${field}. Remove it from the EtcdCluster, or upgrade Kubernetes.`
    : "";
}
