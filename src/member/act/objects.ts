import type { Context } from "../../cluster/context.js";
import { hasCode, KubeError } from "../../kube/errors.js";
import type { KubeObject } from "../../kube/kinds.js";
import { isOverQuota } from "../../kube/quota.js";
import { named } from "../../kube/store.js";
import type { Member } from "../facts/member.js";

/** The member's Pod or PVC as it was observed. Writes name its UID, so that they never reach a replacement. */
export function memberObject(
  { objects }: Context,
  kind: "Pod" | "PersistentVolumeClaim",
  { name }: Member,
): KubeObject {
  const object = named(objects[kind], name);
  if (!object) throw new KubeError(404, "NotFound", `${kind} ${name} is gone`);
  return object;
}

/** Whether validation or admission refused the object for its content. */
export const isRefused = (error: unknown): boolean => hasCode(error, 400, 403, 422) && !isOverQuota(error);
