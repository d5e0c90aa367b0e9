/** Checks the start of an etcd process against the truth of the world. */
import { ANNOTATIONS } from "../../../src/api/names.js";
import type { Pod } from "../kubernetes/views.js";
import type { Volume, World } from "../world.js";

/** Whether the Pod neither bootstraps a cluster nor is locked. */
export const isJoining = ({ annotations }: Pod): boolean =>
  annotations[ANNOTATIONS.initialClusterState] === "existing" && !annotations[ANNOTATIONS.lockedAt];

export function checkStart(world: World, pod: Pod, volume: Volume): void {
  const isJoiner = isJoining(pod) || world.pvc(pod.name)?.isOfJoiner;
  world.require(
    volume.data !== undefined || !isJoiner || world.recorded.has(pod.name),
    "4: an etcd started before its learner was recorded",
  );
}
