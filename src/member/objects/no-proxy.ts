/** Makes etcd connect to its peers directly, even if a platform injects proxy variables into every Pod. */
import type { V1EnvVar } from "@kubernetes/client-node";
import { NO_PROXY_VARIABLES, PROXY_VARIABLES } from "../../api/proxy-variables.js";

const isNoProxy = ({ name }: V1EnvVar): boolean => NO_PROXY_VARIABLES.includes(name);

/** A list that comes from a ConfigMap or a Secret can be extended only by a reference to it under another name. */
const alias = (name: string): string => `POD_TEMPLATE_${name}`;

/**
 * Adds NO_PROXY, in both cases, to the variables of the Pod template. If the template has proxy settings of its own,
 * they still apply to peers outside Kubernetes, such as the source of an adoption.
 */
export function withNoProxy(env: V1EnvVar[]): V1EnvVar[] {
  const lists = env.filter(isNoProxy);
  const hasOwnSettings = lists.length > 0 || env.some(({ name }) => PROXY_VARIABLES.includes(name));
  const entries = lists.flatMap(({ name, value, valueFrom }) => (valueFrom ? `$(${alias(name)})` : value || []));
  const value = hasOwnSettings ? [...new Set(entries), ".svc"].join() : "*";
  return [
    ...env.filter((variable) => !isNoProxy(variable)),
    ...lists.filter(({ valueFrom }) => valueFrom).map((list) => ({ ...list, name: alias(list.name) })),
    ...NO_PROXY_VARIABLES.map((name) => ({ name, value })),
  ];
}
