import { z } from "zod";
import type { KubeObject } from "./kinds.js";
import { oncePerObject } from "../api/once.js";

const Secret = z.object({ data: z.record(z.string(), z.string()).default({}) });

const decode = oncePerObject((secret: KubeObject) => {
  const entries = Object.entries(Secret.parse(secret).data);
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
});

/** A Secret's values as text; none if there is no Secret. */
export function contentOf(secret: KubeObject | undefined): Record<string, string | undefined> {
  return secret ? decode(secret) : {};
}

export function encode(content: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(content).map(([key, value]) => [key, Buffer.from(value).toString("base64")]),
  );
}
