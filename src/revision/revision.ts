import { isDeepStrictEqual } from "node:util";
import { digest } from "../api/digest.js";
import { oncePerObject } from "../api/once.js";
import type { Template } from "../api/spec.js";

export interface Revision {
  name: string;
  template: Template;
}

/** Named for what the user wrote, not for the Pod, so that a newer operator restarts nothing. */
export function revisionOf(cluster: string, template: Template): Revision {
  return { name: `${cluster}-${digest(template)}`, template };
}

/** Equal for two templates that differ in nothing that takes a restart. It is asked for many times a pass. */
export const podHashOf = oncePerObject((template: Template) => digest({ ...template, storage: undefined }));

export const imageOf = ({ image, version }: Template): string => image.reference ?? `${image.repository}:v${version}`;

export const runSameProgram = (a: Template, b: Template): boolean =>
  a.version === b.version && imageOf(a) === imageOf(b);

/** A required spread cures nothing, and could keep a member from the node that has its volume. */
export const isStricter = (own: Template, next: Template): boolean =>
  next.placement?.spread === "Required" && !isDeepStrictEqual(next.placement, own.placement);

export const atPlaceOf = (own: Template, next: Template): Template =>
  isStricter(own, next) ? { ...next, placement: own.placement } : next;

/** The newest settings for a member that starts without a quorum, and so gets no new version and no stricter placement. */
export function cureOf(own: Template, newest: Template): Template {
  return atPlaceOf(
    own,
    newest.version === own.version ? newest : { ...newest, version: own.version, image: own.image },
  );
}
