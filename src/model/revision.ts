import type { Template } from "../api/spec.js";
import { digest } from "./digest.js";

export interface Revision {
  name: string;
  template: Template;
}

/** Named for what the user wrote, not for the Pod, so that a newer operator restarts nothing. */
export function revisionOf(cluster: string, template: Template): Revision {
  return { name: `${cluster}-${digest(template)}`, template };
}

/** Equal for two templates that differ in nothing that takes a restart. */
export const podHashOf = (template: Template): string => digest({ ...template, storage: undefined });

export const imageOf = ({ image, version }: Template): string => image.reference ?? `${image.repository}:v${version}`;

export const runSameProgram = (a: Template, b: Template): boolean =>
  a.version === b.version && imageOf(a) === imageOf(b);
