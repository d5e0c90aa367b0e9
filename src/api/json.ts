import type { z } from "zod";

/** Undefined for a text that is not JSON of that shape. */
export function parseJSON<T>(text: string | undefined, shape: z.ZodType<T>): T | undefined {
  try {
    return shape.parse(JSON.parse(text ?? ""));
  } catch {
    return undefined;
  }
}
