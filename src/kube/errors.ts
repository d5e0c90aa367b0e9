import { z } from "zod";
import { parseJSON } from "../api/json.js";

const Failure = z.object({ reason: z.string().default(""), message: z.string() });

/** The API server rejected a call or, with code 0, could not be reached. */
export class KubeError extends Error {
  /** How long the API server has asked the client to wait before it repeats the call. */
  retryAfterMs = 0;

  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }

  static fromResponse(code: number, body: string): KubeError {
    const { reason = "", message = `HTTP ${code}: ${body.slice(0, 200)}` } = parseJSON(body, Failure) ?? {};
    return new KubeError(code, reason, message);
  }
}

export const hasCode = (error: unknown, ...codes: number[]): boolean =>
  error instanceof KubeError && codes.includes(error.code);

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));
