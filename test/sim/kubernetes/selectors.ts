import type { KubeObject } from "../../../src/kube/kinds.js";
import { parseSelector, type Selector } from "../../../src/kube/selector.js";

export interface Query {
  labelSelector?: string;
  /** One `path.to.field=value`. */
  fieldSelector?: string;
}

const parsed = new Map<string, Selector>();

export function matcher({ labelSelector = "", fieldSelector }: Query): (object: KubeObject) => boolean {
  const hasLabels = parsed.get(labelSelector) ?? parseSelector(labelSelector);
  parsed.set(labelSelector, hasLabels);
  const [path, value] = fieldSelector?.split("=") ?? [];
  const field = (object: unknown): unknown => path?.split(".").reduce((inner, key) => inner?.[key], object);
  return (object) => hasLabels(object.metadata.labels) && field(object) === value;
}

/** Whether a Service exists, and sends traffic to a Pod with these labels. */
export function selects(service: KubeObject | undefined, labels: Record<string, string>): boolean {
  const { selector } = (service?.spec ?? {}) as { selector?: Record<string, string> };
  for (const key in selector) if (labels[key] !== selector[key]) return false;
  return selector !== undefined;
}
