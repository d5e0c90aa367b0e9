import type { Feature } from "../../plan/feature.js";
import { planFileSystemResize } from "./plan.js";
import { volumeStatus } from "./status.js";

/** Follows the changes to PVCs that Kubernetes has accepted: a larger size, or another VolumeAttributesClass. */
export const volumes = {
  name: "volume changes",
  intents: (observed) => [planFileSystemResize(observed)],
  status: volumeStatus,
} satisfies Feature;
