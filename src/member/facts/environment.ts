/** Explains a member's failure by the environment variables of a Pod. */
import type { Pod } from "../../cluster/facts.js";

/** Follows Go's rules for host names. An entry that is a CIDR range matches nothing here. */
function listsHost(noProxy: string, host: string): boolean {
  return noProxy
    .split(",")
    .map((entry) => entry.trim().toLowerCase().replace(/:\d+$/, ""))
    .some((entry) => entry === "*" || entry === host || host.endsWith(`.${entry.replace(/^\*?\./, "")}`));
}

/** Names the variable that sends this Pod's connections to that peer URL through a proxy, if there is one. */
export function describeProxy(pod: Pod | undefined, peerURL: string): string | undefined {
  if (!pod?.environment || !URL.canParse(peerURL)) return undefined;
  const { proxies, noProxy, sources } = pod.environment;
  const { protocol, hostname } = new URL(peerURL);
  const wanted = protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const variable = proxies.find((name) => name.toUpperCase() === wanted);
  if (!variable && sources.length === 0) return undefined;

  const origin = variable
    ? `has ${variable} set`
    : `takes variables from ${sources.join(" and ")}, which may set ${wanted}`;
  const problem = `etcd may be connecting through a proxy, because the Pod ${pod.name} ${origin}`;
  const lists = Object.entries(noProxy);
  if (lists.length === 0) return `${problem}. Restart ${pod.name}, since its next Pod gets NO_PROXY`;
  const incomplete = lists.flatMap(([name, list]) => (listsHost(list, hostname) ? [] : name));
  if (incomplete.length === 0) return undefined;
  const entry = hostname.endsWith(".svc") ? ".svc" : hostname;
  return `${problem}, and ${hostname} is not in its ${incomplete.join(" or ")}. Add ${entry} to that list, or exempt etcd's Pods from the webhook that sets it`;
}

/** Names the injected variables that replace or conflict with quorate's settings. */
export function describeOverrides(pod: Pod | undefined): string | undefined {
  const names = pod?.environment?.overrides ?? [];
  return names.length > 0
    ? `a webhook has added ${names.join(", ")} to its Pod, which only quorate may set. Exempt etcd's Pods from that webhook`
    : undefined;
}
