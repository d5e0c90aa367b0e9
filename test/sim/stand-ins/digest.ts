/** Stands in for `src/api/digest.ts`, and gives the same results. Schedules hash the same manifests again and again. */
import { digest as compute } from "../../../src/api/digest.js";

const MAX_KNOWN = 20_000;
const known = new Map<string, string>();

export function digest(value: unknown): string {
  const key = JSON.stringify(value);
  let result = known.get(key);
  if (result !== undefined) return result;
  if (known.size >= MAX_KNOWN) known.clear();
  known.set(key, (result = compute(value)));
  return result;
}
