/** Deleting the EtcdCluster and applying it again, as `kubectl replace --force` or a GitOps tool does. */
import type { Spec } from "../../src/api/spec.js";
import type { World } from "./world.js";

export function beginDeletion(world: World, isOrphaning: boolean, next: Spec): void {
  const { uid, spec } = world.stored.cluster;
  const isMeant = spec.terminationPolicy === "Delete" && !isOrphaning && world.owners.has(uid);
  Object.assign(world, { nextSpec: next, condemnedBy: isMeant ? uid : undefined });
  world.setCluster({ deleting: true });
  if (!isOrphaning) return;
  world.store({ hasOrphans: world.stored.pods.length + world.stored.services.length > 0 });
  world.setCluster({ isOrphaning: !world.stored.hasOrphans });
  for (const { name } of world.stored.pods) world.setPod(name, { hasOwner: false });
}

/** Once the finalizer is off, Kubernetes collects what the object owned, and the next one is applied. */
export function runDeletion(world: World): void {
  const { cluster, pods, hasOrphans, claims } = world.stored;
  if (!cluster.deleting || cluster.hasFinalizer) return;
  for (const { name, hasOwner } of pods) if (hasOwner) world.deletePod(name);
  if (!hasOrphans) world.store({ services: [] });
  const [uid, spec] = [world.uid(), world.nextSpec ?? cluster.spec];
  world.setCluster({ uid, spec, generation: 1, deleting: false, isOrphaning: false, lastStatus: undefined });
  world.condemnedBy = undefined;
  if (claims.length === 0) world.owners.add(uid);
  world.tell("* the EtcdCluster is gone, and is applied again");
}
