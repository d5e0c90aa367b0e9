/** Each value of a request acts once, even if a GitOps tool puts it back after another. */
import type { Ledger } from "../api/ledger.js";
import type { Requests } from "../api/names.js";
import { digest } from "./digest.js";

type Request = keyof Requests;

/** These name a member, and names never come back. So one that was asked for too early may be asked for again. */
export const BY_NAME: readonly string[] = ["promote", "replace"];
const REMEMBERED = 200;

export const isEarlier = ({ earlier = [] }: Ledger, request: Request, value: string): boolean =>
  earlier.includes(digest([request, value]));

/** What the ledger holds once that value has been answered. */
export function afterAnswering(ledger: Ledger, request: Request, value: string): Partial<Ledger> {
  const [acted, last] = [{ ...ledger.acted, [request]: value }, ledger.acted[request]];
  if (last === undefined || BY_NAME.includes(request)) return { acted };
  const earlier = [...new Set([...(ledger.earlier ?? []), digest([request, last])])].slice(-REMEMBERED);
  if (request !== "restart") return { acted, earlier };
  return { acted, earlier, restart: isEarlier(ledger, request, value) ? (ledger.restart ?? last) : undefined };
}

/** The restart that the members should have had. Taking the annotation off, or back, asks for none. */
export function restartOf({ restart }: Requests, ledger: Ledger): string | undefined {
  const isNew = restart !== undefined && !isEarlier(ledger, "restart", restart);
  return isNew ? restart : (ledger.restart ?? ledger.acted.restart);
}
