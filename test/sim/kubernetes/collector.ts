/** The garbage collector, and the controller that keeps a PVC while a Pod uses it. */
import type { KubeObject } from "../../../src/kube/kinds.js";
import type { World } from "../world.js";
import { PVCS, type Objects } from "./objects.js";
import { restoreJobUses } from "./restore-jobs.js";

const ORPHAN = "orphan";
const ORPHANING_MS = 250;

const owned = ({ collections }: Objects): { resource: string; metadata: KubeObject["metadata"] }[] =>
  Object.entries(collections).flatMap(([resource, objects = []]) =>
    objects
      .filter(({ metadata }) => metadata.ownerReferences.length > 0)
      .map(({ metadata }) => ({ resource, metadata })),
  );

/** Deletes an object with `--cascade=orphan`. A moment later its dependents lose their owner, and then it loses the finalizer. */
export function deleteOrphaning(
  { objects, clock }: World,
  resource: string,
  { metadata: owner }: KubeObject,
  afterMs = ORPHANING_MS,
): void {
  const otherFinalizers = (): string[] =>
    objects.get(resource, owner.name)?.metadata.finalizers.filter((each) => each !== ORPHAN) ?? [];
  objects.patch(resource, owner.name, { metadata: { finalizers: [...otherFinalizers(), ORPHAN] } });
  objects.delete(resource, owner.name);
  clock.after(afterMs, () => {
    for (const { resource, metadata } of owned(objects))
      if (metadata.ownerReferences.some(({ uid }) => uid === owner.uid))
        objects.patch(resource, metadata.name, { metadata: { ownerReferences: [] } });
    objects.patch(resource, owner.name, { metadata: { finalizers: otherFinalizers() } });
  });
}

/** Has the world delete, a moment later, every object whose owners are all gone. */
export function startCollector({ objects, clock }: World): void {
  const gone = new Set<string>();
  const isOwnerless = ({ ownerReferences }: KubeObject["metadata"]): boolean =>
    ownerReferences.length > 0 && ownerReferences.every(({ uid }) => gone.has(uid));
  const collect = (): void => {
    for (const { resource, metadata } of owned(objects))
      if (isOwnerless(metadata)) objects.delete(resource, metadata.name);
  };
  objects.listeners.add(({ before, after }) => {
    if (before && !after) gone.add(before.metadata.uid);
    if (!after || isOwnerless(after.metadata)) clock.after(0, collect);
  });
}

/** Only a Pod that has a node keeps a PVC. */
export function releasePVCs(world: World): void {
  for (const { metadata } of world.objects.list(PVCS)) {
    const { name, deletionTimestamp } = metadata;
    if (!deletionTimestamp || world.pod(name)?.node || restoreJobUses(world, name)) continue;
    world.volumes.delete(name);
    world.objects.remove(PVCS, name);
  }
}
