import { z } from "zod";
import { oncePerObject } from "../api/once.js";
import type { KubeObject } from "./kinds.js";

const Values = z.record(z.string(), z.string());
const Secret = z.object({ data: Values.default({}), stringData: Values.optional() });

const decode = oncePerObject((secret: KubeObject) => {
  const { data, stringData } = Secret.parse(secret);
  const texts = Object.entries(data).map(([key, value]) => [key, Buffer.from(value, "base64").toString()] as const);
  return stringData ?? Object.fromEntries(texts);
});

/** A cached Secret keeps only its decoded values. */
export const trimSecret = (secret: KubeObject): KubeObject => ({
  metadata: secret.metadata,
  stringData: decode(secret),
});

/** Returns a Secret's values as text, or no values if the Secret is undefined. */
export function secretValues(secret: KubeObject | undefined): Record<string, string | undefined> {
  return secret ? decode(secret) : {};
}

export function encode(content: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(content).map(([key, value]) => [key, Buffer.from(value).toString("base64")]),
  );
}
