/** Schedules that chance finds too seldom for a short run. Every batch plays them first. */
import type { Schedule } from "./schedule.js";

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
  on("ready", 3, "3.6.17", [0, "options", 0], [300, "staleCache", 0], [0, "deletePod", 0], [3000, "staleCache", 0]),
  // The spread becomes required with too few nodes, and the next spec is refused.
  on("ready", 5, "3.7.5", [0, "spread", 22], [2000, "version", 16]),
  // A stopped cluster starts with a bad option, which comes with a required spread.
  on("ready", 1, "3.6.17", [0, "stop", 0], [0, "spread", 1], [0, "options", 46], [1000, "cordon", 0]),
  // A learner is removed before its claim has recorded its ID.
  on("ready", 3, "3.6.17", [0, "scale", 4], [600, "mishaps", 0], [100, "remove", 3]),
  // The first member takes a write before the operator has reached it, and its claim is deleted.
  on("new", 1, "3.6.17", [2000, "blind", 0], [500, "bloat", 9], [0, "deleteClaims", 0], [500, "scale", 0]),
  // A Pod has crashed on damaged data, and its deleted claim has since got the last sound copy.
  on("ready", 2, "3.6.17", [0, "large", 0], [0, "deleteClaims", 0], [0, "damage", 0], [0, "swapVolumes", 0]),
  // A claim with foreign data is retired by a recovery, and then the cluster is deleted with its data.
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
    [0, "deleteClaims", 0],
    [8000, "scale", 0],
  ),
];
