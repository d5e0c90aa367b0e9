import { z } from "zod";
import { LimitError } from "../api/limit.js";
import { isEtcdError } from "../etcd/errors.js";

/** A permanent error: a retry would fail in the same way. */
export class PermanentError extends Error {}

/** Each SDK puts the HTTP status in a different field. */
const Refusal = z.union([
  z.object({ $metadata: z.object({ httpStatusCode: z.int() }) }).transform((it) => it.$metadata.httpStatusCode),
  z.object({ statusCode: z.int() }).transform((it) => it.statusCode),
  z.object({ status: z.int() }).transform((it) => it.status),
  z.object({ code: z.int().min(100) }).transform((it) => it.code),
]);
export const httpStatusCode = (error: unknown): number | undefined => Refusal.safeParse(error).data;

const Coded = z.object({ code: z.string() });
const PERMANENT_CODES = /^(ENOSPC|EDQUOT|EACCES|EPERM|EROFS|ENOTDIR)$|CERT|UNABLE_TO_VERIFY/;
/** The 4xx statuses that are transient, and S3's error for a stalled upload. */
const TRANSIENT = { statuses: [408, 409, 429], name: "RequestTimeout" };

/** Whether only a user can fix the error. Unknown errors count as transient, and are retried. */
export function isPermanent(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (error instanceof PermanentError || error instanceof LimitError || isEtcdError(error, "Refused")) return true;
  const status = httpStatusCode(error) ?? 0;
  if (status >= 400 && status < 500) return !TRANSIENT.statuses.includes(status) && error.name !== TRANSIENT.name;
  return PERMANENT_CODES.test(Coded.safeParse(error).data?.code ?? "") || isPermanent(error.cause);
}

/**
 * Returns the error's message for the status. It includes the error's name, which is the most informative part of an S3
 * error.
 */
export function describeError(error: unknown): string {
  if (error instanceof AggregateError) return describeError(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  // A URL's query may be a shared access signature, and Azure adds lines that differ for each request.
  const message = error.message.replaceAll(/(?<=https?:\/\/\S*)\?\S*/g, "").replace(/\.?(\n.*)?$/s, "");
  return error.name === "Error" ? message : `${error.name}: ${message}`;
}

/** Prefixes an error with where it occurred. */
export const errorAt = (place: string, cause: unknown): Error =>
  new Error(`${place}: ${describeError(cause)}`, { cause });
