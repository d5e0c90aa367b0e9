import type { V1Container, V1Probe } from "@kubernetes/client-node";
import { isAtLeast } from "../model/version.js";

function probe(path: string, periodSeconds: number, forSeconds: number): V1Probe {
  return {
    httpGet: { path, port: "metrics" },
    periodSeconds,
    timeoutSeconds: 3,
    failureThreshold: forSeconds / periodSeconds,
  };
}

/** Liveness depends on neither quorum nor alarms, and outlasts a day of loading and a long defragmentation. */
export function probesOf(version: string): Pick<V1Container, "startupProbe" | "livenessProbe" | "readinessProbe"> {
  const [live, ready] = isAtLeast(version, "3.5.11")
    ? ["/livez", "/readyz"]
    : ["/health?serializable=true&exclude=NOSPACE&exclude=CORRUPT", "/health?exclude=NOSPACE"];
  return {
    startupProbe: probe(live, 1, 86_400),
    livenessProbe: probe(live, 30, 600),
    readinessProbe: probe(ready, 1, 3),
  };
}
