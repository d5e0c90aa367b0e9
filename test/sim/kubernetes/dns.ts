/** Cluster DNS. It has the names of Services and of their ports, and can be slow to see a new Service. */
import type { World } from "../world.js";

const SERVICE_NAME = /(?:^|[./])([^./]+)\.([^.]+)\.svc/;

/** The Service that a name or a URL leads to. */
export const serviceIn = (name: string): string => SERVICE_NAME.exec(name)?.[1] ?? "";

export function resolves({ objects, slowDNS, now }: World, name: string): boolean {
  if (name.includes("kubernetes.default.svc")) return true;
  const service = objects.get("services", serviceIn(name));
  const createdAt = Date.parse(service?.metadata.creationTimestamp ?? "");
  return now >= createdAt + (slowDNS && createdAt > slowDNS.since ? slowDNS.ms : 0);
}
