import type { z } from "zod";

/** The lines of etcd's JSON log that have that shape. Others, such as a stack trace or a line cut short, are left out. */
export function linesOf<Line>(texts: string[], shape: z.ZodType<Line>): Line[] {
  return texts.flatMap((text) => {
    try {
      return text.startsWith("{") ? [shape.parse(JSON.parse(text))] : [];
    } catch {
      return [];
    }
  });
}
