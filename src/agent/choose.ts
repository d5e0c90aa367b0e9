/** Decides which files of a store a restore reads. */
import { posix } from "node:path";
import type { AgentTaskOf } from "../api/agent-task.js";
import type { Descent } from "../api/lineage.js";
import { descriptionOf } from "./catalog.js";
import { findSnapshot } from "./find.js";
import { readHistories } from "./history/histories.js";
import { planReplay, type Moment, type Replay } from "./history/windows.js";
import type { Store } from "./stores/store.js";

export interface Choice {
  /** The snapshot. For a moment, it is the last one before that. */
  key: string;
  /** What must be replayed onto it. */
  replay?: Replay;
  /** Whose data it is. Another tool's snapshot does not say. */
  source?: Descent;
  /** The highest revision that the searched folder shows for that line of descent. */
  highest?: Moment;
}

type Wish = Pick<AgentTaskOf<"Fetch">, "key" | "pointInTime" | "clusterID" | "own">;

export async function chooseSnapshot(store: Store, { key: folder, pointInTime }: Wish): Promise<Choice> {
  const replay = pointInTime && planReplay(await readHistories(store, folder), pointInTime);
  const key = replay?.snapshot.key ?? (await findSnapshot(store, folder));
  const description = await descriptionOf(store, key);
  return {
    key,
    replay,
    source: description && { clusterID: posix.basename(posix.dirname(key)), lineage: description.lineage },
  };
}
