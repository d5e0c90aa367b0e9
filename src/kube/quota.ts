import { parseQuantity } from "../api/quantity.js";
import { hasCode, messageOf } from "./errors.js";

export const isOverQuota = (error: unknown): boolean =>
  hasCode(error, 403) && messageOf(error).includes("exceeded quota");

function amountsIn(message: string, list: "used" | "limited"): Record<string, number> {
  const pairs = new RegExp(`${list}: (\\S+)`).exec(message)?.[1]?.matchAll(/([^=,]+)=([^,]+)/g) ?? [];
  return Object.fromEntries([...pairs].map(([, name = "", amount = ""]) => [name, parseQuantity(amount) ?? 0]));
}

/**
 * Whether the ResourceQuota that has refused a Pod would take it in place of one that it counts now.
 * `growthOf` gives how much more the new one asks of a resource, such as `limits.memory`.
 */
export function fitsInPlace(error: unknown, growthOf: (resource: string) => number): boolean {
  const used = amountsIn(messageOf(error), "used");
  const limited = amountsIn(messageOf(error), "limited");
  // Thousandths of a CPU do not add up exactly.
  return Object.entries(limited).every(([name, limit]) => (used[name] ?? 0) + growthOf(name) <= limit + 1e-6);
}
