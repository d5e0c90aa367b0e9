import { parseQuantity } from "../api/quantity.js";
import { hasCode, errorMessage } from "./errors.js";

export const isOverQuota = (error: unknown): boolean =>
  hasCode(error, 403) && errorMessage(error).includes("exceeded quota");

function parseAmounts(message: string, list: "used" | "limited"): Record<string, number> {
  const pairs = new RegExp(`${list}: (\\S+)`).exec(message)?.[1]?.matchAll(/([^=,]+)=([^,]+)/g) ?? [];
  return Object.fromEntries([...pairs].map(([, name = "", amount = ""]) => [name, parseQuantity(amount) ?? 0]));
}

/**
 * Whether the ResourceQuota that rejected a Pod would accept it as the replacement of an existing Pod. `growth` returns
 * how much more the new Pod requests of a resource, such as `limits.memory`.
 */
export function fitsInPlace(error: unknown, growth: (resource: string) => number): boolean {
  const used = parseAmounts(errorMessage(error), "used");
  const limited = parseAmounts(errorMessage(error), "limited");
  // Thousandths of a CPU do not add up exactly.
  return Object.entries(limited).every(([name, limit]) => (used[name] ?? 0) + growth(name) <= limit + 1e-6);
}
