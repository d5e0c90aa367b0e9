import { z } from "zod";
import { LimitError } from "../api/limit.js";
import { isEtcdError } from "../etcd/errors.js";

/** Another attempt would meet it again. */
export class LastingError extends Error {}

/** Each SDK has its own place for the status of a reply. */
const Refusal = z.union([
  z.object({ $metadata: z.object({ httpStatusCode: z.int() }) }).transform((it) => it.$metadata.httpStatusCode),
  z.object({ statusCode: z.int() }).transform((it) => it.statusCode),
  z.object({ status: z.int() }).transform((it) => it.status),
  z.object({ code: z.int().min(100) }).transform((it) => it.code),
]);
export const statusCodeOf = (error: unknown): number | undefined => Refusal.safeParse(error).data;

const Coded = z.object({ code: z.string() });
const LASTING_CODES = /^(ENOSPC|EDQUOT|EACCES|EPERM|EROFS|ENOTDIR)$|CERT|UNABLE_TO_VERIFY/;
/** These are statuses from 400 that pass, as is S3's error for an upload that stood still. */
const PASSING = { statuses: [408, 409, 429], name: "RequestTimeout" };

/** Whether only a person can cure it. What is not known to be so is tried again. */
export function isLasting(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (error instanceof LastingError || error instanceof LimitError || isEtcdError(error, "Refused")) return true;
  const status = statusCodeOf(error) ?? 0;
  if (status >= 400 && status < 500) return !PASSING.statuses.includes(status) && error.name !== PASSING.name;
  return LASTING_CODES.test(Coded.safeParse(error).data?.code ?? "") || isLasting(error.cause);
}

/** What went wrong, in the words of whoever refused. S3's errors say most in their name. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  // A URL's query may be a shared access signature, and Azure adds lines that differ for each request.
  const message = error.message.replaceAll(/(?<=https?:\/\/\S*)\?\S*/g, "").replace(/\.?(\n.*)?$/s, "");
  return error.name === "Error" ? message : `${error.name}: ${message}`;
}

/** Says where an error came from. */
export const errorAt = (place: string, cause: unknown): Error => new Error(`${place}: ${causeOf(cause)}`, { cause });
