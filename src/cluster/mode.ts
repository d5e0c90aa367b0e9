import type { Observation } from "./observation.js";
import { adoptionOf } from "./source.js";

/** Whether the members are to stop and keep their volumes. In a withdrawal they leave instead. */
export const isStopped = (observed: Pick<Observation, "replicas" | "storedState">): boolean =>
  observed.replicas === 0 && !adoptionOf(observed);
