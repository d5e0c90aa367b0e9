/** Decides which files of a store a restore reads. It fails rather than guess between histories. */
import type { AgentTaskOf } from "../api/agent-task.js";
import type { Descent } from "../api/lineage.js";
import type { PointInTime } from "../api/restore.js";
import { readDescription, snapshotsAmong } from "./catalog.js";
import { PermanentError } from "./errors.js";
import { findSnapshot, listIfFolder } from "./find.js";
import { withCompatibleSnapshots, type Target } from "./history/bases.js";
import { lineOfDescent, listHistories, onlyTip, type Generation } from "./history/descent.js";
import { clusterIDInPath, historiesAmong, spanOfFiles, type History, type Moment } from "./history/histories.js";
import { planReplay, withoutSnapshot } from "./history/moments.js";
import type { Replay } from "./history/windows.js";
import { list, type Item, type Store } from "./stores/store.js";

export interface Choice {
  /** The snapshot's key. For a point in time, it is the last snapshot before that point. */
  key: string;
  /** The changes to replay onto the snapshot. */
  replay?: Replay;
  /** The cluster that the data came from. It is unknown for a snapshot from another tool. */
  source?: Descent;
  /** The highest revision found in the searched folder. */
  highest?: Moment;
  /** The last shipped revision, if a plain snapshot was requested and its history has later changes. */
  shippedUntil?: number;
  /** A sentence about the histories in the folder that were not searched, if there are any. */
  others?: string;
}

type RestoreRequest = Pick<AgentTaskOf<"Fetch">, "key" | "pointInTime" | "clusterID" | "own"> & Partial<Target>;

/**
 * Returns the histories that may be restored, in order of preference. It is empty if quorate wrote none of the files.
 */
function candidates(histories: History[], { clusterID, own }: RestoreRequest): Generation[] {
  if (clusterID === undefined) {
    const tip = own ?? onlyTip(histories);
    return tip ? lineOfDescent(histories, tip) : [];
  }
  const history = histories.find((each) => each.clusterID === clusterID);
  if (history) return [{ history, until: Infinity }];
  if (histories.length === 0) return [];
  throw new PermanentError(`it does not contain the history ${clusterID}, only: ${listHistories(histories)}`);
}

/**
 * If only an unsuitable snapshot leads to the point in time, that snapshot is chosen, so that its own check reports the
 * cause.
 */
function chooseReplay(line: Generation[], point: PointInTime, { version, canLogIn }: RestoreRequest): Replay {
  if (line.length === 0) throw new PermanentError("it contains no continuous backup");
  const replay = planReplay(line, point);
  const history = line.find((each) => each.history.clusterID === replay.clusterID)?.history;
  if (!history || !version) return replay;
  try {
    const better = planReplay(
      [{ history: withCompatibleSnapshots(history, { version, canLogIn }), until: Infinity }],
      point,
    );
    return point.latest && better.limit.revision < replay.limit.revision ? replay : better;
  } catch {
    return replay;
  }
}

/**
 * Drops the snapshots of all histories except the chosen one. Files from other tools are kept, unless the user named a
 * history.
 */
function eligibleFiles(chosen: History, histories: History[], items: Item[], isNamed: boolean): Item[] {
  const fileKeys = (some: History[]): Set<string> =>
    new Set(some.flatMap(({ snapshots, strays }) => [...snapshots, ...strays].map(({ key }) => key)));
  const own = fileKeys([chosen]);
  const known = fileKeys(histories);
  const { good } = snapshotsAmong(items);
  if (!good.some(({ key }) => own.has(key))) throw withoutSnapshot(chosen);
  return good.filter(({ key }) => own.has(key) || (!isNamed && !known.has(key)));
}

async function sourceOfSnapshot(
  store: Store,
  key: string,
  { clusterID: named }: RestoreRequest,
): Promise<Descent | undefined> {
  const description = await readDescription(store, key);
  const clusterID = description?.clusterID ?? clusterIDInPath(key);
  if (named !== undefined && named !== clusterID)
    throw new PermanentError(
      `clusterID is ${named}, and ${key} ${clusterID ? `belongs to the history ${clusterID}` : "does not say whose data it is"}`,
    );
  return clusterID === undefined ? undefined : { clusterID, lineage: description?.lineage };
}

function shippedAfter(key: string, history: History | undefined): number | undefined {
  const revision = history?.snapshots.find((snapshot) => snapshot.key === key)?.revision ?? Infinity;
  const last = history?.segments.at(-1)?.last ?? 0;
  return last > revision ? last : undefined;
}

function withHint<T>(hint: string | undefined, plan: () => T): T {
  try {
    return plan();
  } catch (error) {
    throw hint && error instanceof PermanentError ? new PermanentError(`${error.message}. ${hint}`) : error;
  }
}

function describeOthers(histories: History[], line: Generation[], { clusterID }: RestoreRequest): string | undefined {
  const others = histories.filter((history) => !line.some((each) => each.history === history));
  if (clusterID !== undefined || others.length === 0) return undefined;
  return `The folder also contains unrelated histories, which are used only if clusterID names one: ${listHistories(others)}`;
}

/** `items` are the files in the requested folder, and `histories` are the histories among them. */
export async function chooseAmong(
  store: Store,
  request: RestoreRequest,
  items: Item[],
  histories: History[],
): Promise<Choice> {
  const { key: place, pointInTime, clusterID } = request;
  if (pointInTime && items.length === 0) throw new PermanentError("there is no file in that folder");
  const line = candidates(histories, request);
  const others = describeOthers(histories, line, request);
  const [highest] = histories.map((each) => spanOfFiles(each).last).sort((a, b) => b.revision - a.revision);
  if (pointInTime) {
    const replay = withHint(others, () => chooseReplay(line, pointInTime, request));
    const { key } = replay.snapshot;
    return { key, replay, source: await sourceOfSnapshot(store, key, request), highest, others };
  }
  const chosen = line[0]?.history;
  const files = chosen ? eligibleFiles(chosen, histories, items, clusterID !== undefined) : items;
  const key = await findSnapshot(store, place, files);
  return { key, source: await sourceOfSnapshot(store, key, request), highest, shippedUntil: shippedAfter(key, chosen) };
}

export async function chooseSnapshot(store: Store, request: RestoreRequest): Promise<Choice> {
  const items = await (request.pointInTime ? list : listIfFolder)(store, request.key);
  return chooseAmong(store, request, items, await historiesAmong(store, items));
}
