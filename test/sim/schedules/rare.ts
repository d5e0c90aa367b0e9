/** Schedules that chance finds too seldom for a short run. Every batch plays them first. */
import type { Schedule } from "./clusters.js";

type Event = [afterMs: number, kind: Schedule["events"][number]["kind"], n: number];

const on = (
  cluster: "ready" | "new",
  replicas: Schedule["replicas"],
  version: string,
  ...events: Event[]
): Schedule => ({
  replicas,
  version,
  isFormed: cluster === "ready",
  events: events.map(([afterMs, kind, n]) => ({ afterMs, kind, n })),
});

export const RARE: Schedule[] = [
  // A manifest without a version names a backup of a newer minor version.
  on("new", 1, "3.6.17", [0, "restore", 1], [30_000, "restore", 1]),
  // A voter is due to restart, and the cache does not show yet that another's Pod was deleted.
  on("ready", 3, "3.6.17", [0, "options", 0], [500, "staleCache", 0], [0, "deletePod", 0], [3000, "staleCache", 0]),
  // The spread becomes required with too few nodes, and the next spec is refused.
  on("ready", 5, "3.7.5", [0, "spread", 22], [2000, "version", 16]),
  // A stopped cluster starts with a bad option, which comes with a required spread.
  on("ready", 1, "3.6.17", [0, "stop", 0], [0, "spread", 1], [0, "options", 46], [1000, "cordon", 0]),
  // A learner is removed before its PVC has recorded its ID.
  on("ready", 3, "3.6.17", [0, "refuse", 22], [0, "scale", 4], [1000, "remove", 3]),
  // Joiners wait at their gates while the learner's ID cannot be recorded.
  on("ready", 3, "3.6.17", [0, "refuse", 22], [0, "queue", 4], [13_000, "crash", 0]),
  // A webhook makes each patch of a Pod restart it, for long enough to restart them all.
  on("ready", 3, "3.6.17", [0, "rewriteImages", 0], [30_000, "crash", 0]),
  // A cluster whose policy is to delete its data is deleted with --cascade=orphan.
  on("ready", 1, "3.6.17", [0, "policy", 0], [1000, "replaceResource", 0]),
  // Two of three voters are down for longer than a dead one may be, and one of them comes back.
  on("ready", 3, "3.6.17", [0, "partition", 0], [0, "partition", 1], [25_000, "partition", 0], [8000, "crash", 0]),
  // A learner stops responding while it catches up.
  on("ready", 3, "3.6.17", [0, "scale", 4], [4000, "kill", 3]),
  // A canary crashes, gets a new Pod, or is removed.
  on("ready", 3, "3.6.17", [0, "heldCanary", 0], [12_000, "kill", 3]),
  on("ready", 3, "3.6.17", [0, "heldCanary", 0], [12_000, "newCA", 0]),
  on("ready", 3, "3.6.17", [0, "heldCanary", 0], [12_000, "remove", 3]),
  // The credentials are rotated, and come from a backup, while the operator dies.
  on("ready", 3, "3.6.17", [0, "auth", 0], [25_000, "newCA", 2], [0, "mishaps", 1], [13_000, "crash", 0]),
  on("new", 1, "3.6.17", [0, "restore", 0], [0, "mishaps", 1], [3000, "crash", 0]),
  // The first member takes a write before the operator has reached it, and its PVC is deleted.
  on("new", 1, "3.6.17", [2000, "blind", 0], [500, "bloat", 9], [0, "deletePVCs", 0], [500, "scale", 0]),
  // A Pod has crashed on damaged data, and its deleted PVC has since got the last sound copy.
  on("ready", 2, "3.6.17", [0, "large", 0], [0, "deletePVCs", 0], [0, "damage", 0], [0, "swapVolumes", 0]),
  // A PVC with foreign data is retired by a recovery, and then the cluster is deleted with its data.
  on("ready", 2, "3.6.17", [0, "foreignData", 1], [0, "policy", 0], [8000, "recover", 0], [500, "replaceResource", 7]),
  // Two voters share a node, and the spread becomes required while they have no quorum.
  on("ready", 3, "3.6.17", [0, "scale", 0], [13000, "stop", 0], [0, "swapVolumes", 22], [8000, "spread", 10]),
  // Nothing is left of a cluster, and the spec that was refused for its volumes makes a new one.
  on(
    "ready",
    1,
    "3.6.17",
    [0, "replaceResource", 15],
    [0, "loseStoredState", 0],
    [0, "deletePVCs", 0],
    [8000, "scale", 0],
  ),
];
