import type { Feature } from "../../plan/feature.js";
import { faultToleranceOf } from "./status.js";

/** The scheduler places the members, by their Pods' affinity. This says what has come of it. */
export const placement = {
  name: "the placement",
  condition: "FaultTolerant",
  observe: ({ details }) => ({ zoneCount: details.nodes.zoneCount }),
  status: (observed) => ({ conditions: { FaultTolerant: faultToleranceOf(observed) } }),
} satisfies Feature;
