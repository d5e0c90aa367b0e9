/** How the histories in one folder descend from each other. */
import type { Descent } from "../../api/lineage.js";
import { LastingError } from "../errors.js";
import { emptyHistory, spanOfFiles, type History } from "./histories.js";

/** Every restore and every recovery ends at this revision or above. */
const RESTORED_REVISION = 1e9;
/** More would not fit into a status message. */
const LISTED = 7;

/** A history of a line of descent, which left it at the time `until`. */
export interface Generation {
  history: History;
  until: number;
}

interface Parent {
  clusterID: string;
  until: number;
  replaced?: boolean;
}

const recordedParents = ({ lineage }: Descent): Parent[] | undefined =>
  lineage?.ancestors.map((ancestor) => ({ ...ancestor, until: Date.parse(ancestor.until) }));

/**
 * Without a recorded lineage, a history that began with a restore descends from the one line that had ended before it
 * began, if that line's revisions are below its own.
 */
function inferredParents(histories: History[], history: History): Parent[] {
  const { first } = spanOfFiles(history);
  if (first.revision < RESTORED_REVISION) return [];
  const ended = histories.filter((other) => spanOfFiles(other).last.time < first.time);
  const [only, another] = tipsAmong(ended);
  const isParent = only && !another && spanOfFiles(only).last.revision < first.revision;
  return isParent ? [{ clusterID: only.clusterID, until: first.time }] : [];
}

const inferred = new WeakMap<History, Parent[]>();

function parentsIn(histories: History[], history: History): Parent[] {
  const parents = recordedParents(history) ?? inferred.get(history) ?? inferredParents(histories, history);
  inferred.set(history, parents);
  return parents;
}

/** The histories that no other continues. A cluster that went on writing after a copy was made of it has forked. */
function tipsAmong(histories: History[]): History[] {
  const parents = histories.flatMap((history) => parentsIn(histories, history));
  const isContinued = (history: History): boolean =>
    parents.some(
      ({ clusterID, until, replaced }) =>
        clusterID === history.clusterID && (replaced === true || spanOfFiles(history).last.time <= until),
    );
  return histories.filter((history) => !isContinued(history));
}

/** A cluster's own history, even if that has no file, and then those of its ancestors, the nearest first. */
export function lineOf(histories: History[], descent: Descent): Generation[] {
  const named = (id: string): History | undefined => histories.find(({ clusterID }) => clusterID === id);
  const own = named(descent.clusterID) ?? emptyHistory(descent.clusterID);
  const line = [{ history: own, until: Infinity }];
  const parents = [...(recordedParents(descent) ?? parentsIn(histories, own))];
  for (const { clusterID, until } of parents) {
    const history = named(clusterID);
    if (!history || line.some((each) => each.history === history)) continue;
    line.push({ history, until });
    parents.push(...parentsIn(histories, history));
  }
  return line;
}

const sizeInWords = (bytes: number): string =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${Math.round(bytes / 2 ** 20)} MiB`;

function summary(history: History): string {
  const { first, last } = spanOfFiles(history);
  const [from, until] = [first, last].map(({ time }) => `${new Date(time).toISOString().slice(0, 19)}Z`);
  const size = history.snapshots.at(-1)?.size;
  const snapshot = size === undefined ? "no snapshot" : `a snapshot of ${sizeInWords(size)}`;
  const segments = history.segments.length > 0 ? ` and ${history.segments.length} segments` : "";
  return `${history.clusterID} (${from} to ${until}, up to revision ${last.revision}, ${snapshot}${segments})`;
}

export function listHistories(histories: History[]): string {
  const newestFirst = histories.toSorted((a, b) => spanOfFiles(b).last.time - spanOfFiles(a).last.time);
  const more = histories.length > LISTED ? [`and ${histories.length - LISTED} older ones`] : [];
  return [...newestFirst.slice(0, LISTED).map(summary), ...more].join("; ");
}

/** The last history of the one line of descent that they all belong to. It throws if there are several lines. */
export function onlyTip(histories: History[]): History | undefined {
  const tips = tipsAmong(histories);
  if (tips.length <= 1) return tips[0];
  throw new LastingError(
    `it holds ${tips.length} histories, none of which continues another, so name one in clusterID: ${listHistories(tips)}`,
  );
}
