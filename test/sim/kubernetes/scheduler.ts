/** The scheduler. */
import { NODES, type World } from "../world.js";
import type { Pod } from "./views.js";
import { orderVolume, provision } from "./volumes.js";

/** A required anti-affinity counts whichever of the two Pods has it. */
const repel = (a: Pod, b: Pod): boolean => a.avoids.includes(b.name) || b.avoids.includes(a.name);

/** Binds a Pod to a node, or returns why there is none for it. A Pod keeps its room while its volume is provisioned. */
export function schedule(world: World, pod: Pod): string | undefined {
  const { name } = pod;
  const chosenNode = (each: Pod): string | undefined => world.provisioning.get(world.pvc(each.name)?.uid ?? "")?.node;
  const podsOn = (node: string): Pod[] =>
    world.pods.filter((other) => other.name !== name && (other.node ?? chosenNode(other)) === node);
  const isOpen = (node: string): boolean =>
    !world.deadNodes.has(node) && !podsOn(node).some((other) => repel(pod, other));
  const tiedTo = world.volumes.get(name)?.node ?? chosenNode(pod);
  const open = NODES.filter((each) => (tiedTo ?? each) === each && isOpen(each));
  const [node] = open.sort((a, b) => podsOn(a).length - podsOn(b).length);
  if (!node || (world.isFull && !tiedTo) || world.pvc(name)?.deleting !== false)
    return tiedTo ? "volume node affinity conflict" : "no node is ready";
  if (!orderVolume(world, name, node)) return undefined;
  provision(world, name, node);
  world.objects.patch("pods", name, { spec: { nodeName: node } });
  return undefined;
}
