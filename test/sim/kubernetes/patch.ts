/** The patch formats of the API server. Each shares with its input whatever it does not change. */
type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** RFC 7386. It returns the target itself if the patch changes nothing. */
export function mergePatch<T>(target: T, patch: unknown): T {
  if (!isFields(patch))
    return Array.isArray(patch) && JSON.stringify(patch) === JSON.stringify(target) ? target : (patch as T);
  const before: Fields = isFields(target) ? target : {};
  let after = before;
  for (const [key, value] of Object.entries(patch)) {
    const merged = value === null ? undefined : mergePatch(before[key], value);
    if (value === undefined || merged === before[key]) continue;
    if (after === before) after = { ...before };
    if (merged === undefined) delete after[key];
    else after[key] = merged;
  }
  return after as T;
}

/** The merge patch of a server-side apply with `force`: it also removes what only the manager's last apply had set. */
export function applyPatch(last: unknown, next: unknown): unknown {
  if (!isFields(last)) return next ?? null;
  if (next !== undefined && !isFields(next)) return next;
  const kept = Object.keys(last).map((key) => [key, applyPatch(last[key], next?.[key])] as const);
  return next === undefined ? null : { ...next, ...Object.fromEntries(kept) };
}
