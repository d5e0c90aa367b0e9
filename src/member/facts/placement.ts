import { z } from "zod";
import { HOSTNAME_LABEL, ZONE_LABEL } from "../../api/names.js";
import type { Template } from "../../api/spec.js";
import type { Node } from "../../cluster/facts.js";

const Requirement = z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).default([]) });
const Term = z.object({
  matchExpressions: z.array(Requirement).default([]),
  matchFields: z.array(Requirement).default([]),
});
const Required = z.object({
  nodeAffinity: z.object({
    requiredDuringSchedulingIgnoredDuringExecution: z.object({ nodeSelectorTerms: z.array(Term) }),
  }),
});

function meets({ operator, values }: z.infer<typeof Requirement>, value: string | undefined): boolean {
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  const verdicts: Record<string, boolean> = {
    In: values.includes(value),
    NotIn: !values.includes(value),
    Exists: true,
    Gt: Number(value) > Number(values[0]),
    Lt: Number(value) < Number(values[0]),
  };
  return verdicts[operator] ?? false;
}

/** Whether the template's node selector, required node affinity and spread allow this node. */
export function allowsNode({ pod, placement }: Template, { name, labels }: Node): boolean {
  if (!labels) return true;
  if (placement?.spread === "Required" && !(placement.topologyKey in labels)) return false;
  if (Object.entries(pod.nodeSelector ?? {}).some(([key, value]) => labels[key] !== value)) return false;
  const required = Required.safeParse(pod.affinity).data?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution;
  const isMet = (term: z.infer<typeof Term>): boolean =>
    term.matchExpressions.every((each) => meets(each, labels[each.key])) &&
    term.matchFields.every((each) => meets(each, name));
  return required?.nodeSelectorTerms.some(isMet) ?? true;
}

/** A node without a zone is a zone of its own. */
export const nodeZone = (node: Node | undefined): string | undefined => node?.labels?.[ZONE_LABEL] ?? node?.name;

/** A node's value for a topology key. Without permission to read nodes, only the host name is known. */
export const topologyDomain = (node: Node | undefined, key: string): string | undefined =>
  node?.labels?.[key] ?? (key === HOSTNAME_LABEL ? node?.name : undefined);
