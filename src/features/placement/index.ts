import type { Feature } from "../../plan/feature.js";
import { faultToleranceVerdict } from "./status.js";

/** The Kubernetes scheduler places the Pods by their affinity. This feature only reports the result. */
export const placement = {
  name: "the placement",
  condition: "FaultTolerant",
  observe: ({ details }) => ({ zoneCount: details.nodes.zoneCount }),
  status: (observed) => ({ conditions: { FaultTolerant: faultToleranceVerdict(observed) } }),
} satisfies Feature;
