import { textOf } from "./checks.js";
import { DEFAULT_COMPACTION } from "./maintenance.js";
import type { Spec, Template } from "./spec.js";

function asTexts(values: Record<string, unknown> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, textOf(value) ?? ""]));
}

/** Each of these is left out while it has its default. */
function departuresOf({ tls, auth, maintenance }: Spec): Partial<Template> {
  const { mode } = maintenance.compaction;
  const retention = mode === "Disabled" ? "0" : String(maintenance.compaction.retention);
  const isUsual = mode === DEFAULT_COMPACTION.mode && retention === DEFAULT_COMPACTION.retention;
  const isOpen = tls.mode !== "Disabled" && tls.clientAuth === "Disabled";
  return {
    clientAuth: isOpen ? "Disabled" : undefined,
    tokens: isOpen || auth.enabled ? "JWT" : undefined,
    quota: textOf(maintenance.quota),
    compaction: isUsual ? undefined : { mode, retention },
  };
}

/** The template of a spec that has no problems. */
export function templateOf(spec: Spec, restart?: string): Template {
  const { repository, reference } = spec.image;
  return {
    version: String(spec.version).replace(/^v/, ""),
    image: reference ? { repository, reference } : { repository },
    storage: { size: String(spec.storage.size), storageClassName: spec.storage.storageClassName ?? undefined },
    resources: { requests: asTexts(spec.resources.requests), limits: asTexts(spec.resources.limits) },
    options: asTexts(spec.options),
    pod: spec.podTemplate?.spec ?? {},
    restart,
    ...departuresOf(spec),
  };
}
