/** The quota and the compaction that a member runs with. A value in `options` or `env` takes precedence. */
import { DEFAULT_COMPACTION } from "../api/maintenance.js";
import { ANNOTATIONS } from "../api/names.js";
import { flagVariable } from "../api/owned-flags.js";
import { parseQuantity } from "../api/quantity.js";
import type { Template } from "../api/spec.js";
import type { Member } from "../member/facts/member.js";
import type { Observation } from "../cluster/observation.js";

const GIB = 2 ** 30;
/** etcd's default quota. */
const DEFAULT_QUOTA = 2 * GIB;
/** The largest quota that etcd recommends. */
const MAX_AUTOMATIC_QUOTA = 8 * GIB;
const QUOTA_FLAG = "quota-backend-bytes";

/** The value that `options` or `env` gives a flag. It is "" if the variable uses `valueFrom`. */
export function userFlagValue({ options, pod }: Template, flag: string): string | undefined {
  const variable = pod.env?.find(({ name }) => name === flagVariable(flag));
  return options[flag] ?? (variable && (typeof variable.value === "string" ? variable.value : ""));
}

/**
 * A quarter of the volume leaves room for the WAL and for the copy that a defragmentation writes. A cluster that has
 * ever run with etcd's default quota may have more data than that, so it never gets less than the default.
 */
export function templateQuota(
  { quotaFollowsVolume }: Pick<Observation, "quotaFollowsVolume">,
  template: Template,
  volume = parseQuantity(template.storage.size) ?? 0,
): number {
  const own = userFlagValue(template, QUOTA_FLAG);
  if (own !== undefined) return Number(own) < 0 ? Infinity : Number(own) || DEFAULT_QUOTA;
  if (template.quota) return Math.floor(parseQuantity(template.quota) ?? DEFAULT_QUOTA);
  return Math.floor(Math.max(Math.min(volume / 4, MAX_AUTOMATIC_QUOTA), quotaFollowsVolume ? 0 : DEFAULT_QUOTA));
}

/** The quota that the member's process runs with now. */
export function runningQuota({ pod, revision }: Member): number {
  const recorded = pod?.annotations[ANNOTATIONS.quota];
  if (recorded) return Number(recorded);
  return revision ? templateQuota({ quotaFollowsVolume: false }, revision.template, 0) : DEFAULT_QUOTA;
}

/**
 * A volume is often provisioned only after its Pod is created. Until then, it is assumed to get the capacity of other
 * PVCs with the same request.
 */
function expectedCapacity({ members }: Observation, { pvc }: Member): number | undefined {
  const alike = members.flatMap(({ pvc: other }) =>
    other?.size === pvc?.size && other?.storageClassName === pvc?.storageClassName ? (other?.capacity ?? []) : [],
  );
  return pvc?.capacityOnceMounted ?? pvc?.capacity ?? (alike.length > 0 ? Math.min(...alike) : pvc?.size);
}

/** The quota that fits a member's volume. It is not lowered below the data's size, which would stop all writes. */
export function memberQuota(observed: Observation, member: Member, template: Template): number {
  const quota = templateQuota(observed, template, expectedCapacity(observed, member));
  const isSet = template.quota !== undefined || userFlagValue(template, QUOTA_FLAG) !== undefined;
  if (isSet || observed.members.every(({ clocks }) => (clocks.dbSize ?? 0) <= quota)) return quota;
  const running = observed.members.filter(({ pod }) => pod).map(runningQuota);
  return running.length > 0 ? Math.max(quota, Math.min(...running)) : quota;
}

function compactionFlags(template: Template): Record<string, string> {
  const { mode, retention } = template.compaction ?? DEFAULT_COMPACTION;
  const flags = { "auto-compaction-mode": mode.toLowerCase(), "auto-compaction-retention": retention };
  return mode === "Disabled" || Object.keys(flags).some((flag) => userFlagValue(template, flag) !== undefined)
    ? {}
    : flags;
}

export function spaceFlags(template: Template, quota: number): Record<string, string> {
  const isOwn = userFlagValue(template, QUOTA_FLAG) !== undefined;
  return { ...compactionFlags(template), ...(isOwn ? {} : { [QUOTA_FLAG]: String(quota) }) };
}

/** Whether a person has asked to keep all history. */
export function keepsHistory(template: Template): boolean {
  const own = userFlagValue(template, "auto-compaction-retention");
  return own === undefined ? Object.keys(compactionFlags(template)).length === 0 : own === "0";
}
