import type { z } from "zod";

/** Returns undefined if the text is not JSON that matches `shape`. */
export function parseJSON<T>(text: string | undefined, shape: z.ZodType<T>): T | undefined {
  try {
    return shape.parse(JSON.parse(text ?? ""));
  } catch {
    return undefined;
  }
}
