/** Lists the shipped changes of a cluster and of its ancestors, and says for which spans that list is complete. */
import type { HistoryLine, HistoryQuery } from "../../api/store-query.js";
import { describeError, errorAt, isPermanent } from "../errors.js";
import type { Store } from "../stores/store.js";
import { lineOfDescent } from "./descent.js";
import { readHistories, type History, type Moment } from "./histories.js";
import { findChanges } from "./search.js";
import { readAhead } from "./segment.js";
import type { Segment } from "./segment-name.js";

/** The running cluster's revision from before the store was listed, or why it is unknown. */
export type Present = Moment | { cause: string };

/** The store has every change after the revision of `from`, up to that of `until`. */
interface Stretch {
  from: Moment;
  until: Moment;
  segments: Segment[];
}

interface Search {
  store: Store;
  query: HistoryQuery;
  clusterID: string;
  /** The start and end of the requested period. */
  since: number;
  until: number;
}

const iso = (time: number): string => new Date(time).toISOString();
const formatMoment = ({ revision, time }: Moment): { revision: number; time: string } => ({
  revision,
  time: iso(time),
});

/**
 * A snapshot and the current revision add no changes, but each proves that the revision had not advanced by its time.
 */
function joinStretches({ segments, snapshots }: History, present?: Moment): Stretch[] {
  const moments = [...snapshots.flatMap(({ upTo }) => upTo ?? []), ...(present ? [present] : [])];
  const parts = [
    ...moments.map((moment): Stretch => ({ from: moment, until: moment, segments: [] })),
    ...segments.map((segment): Stretch => {
      const { first, last, time } = segment;
      return { from: { revision: first - 1, time }, until: { revision: last, time }, segments: [segment] };
    }),
  ].sort((a, b) => a.from.revision - b.from.revision);
  const stretches: Stretch[] = [];
  for (const part of parts) {
    const open = stretches.at(-1);
    if (!open || part.from.revision > open.until.revision) {
      stretches.push(part);
      continue;
    }
    const revision = Math.max(open.until.revision, part.until.revision);
    if (part.until.revision > open.until.revision) open.segments.push(...part.segments);
    if (part.until.revision === revision) open.until = { revision, time: Math.max(open.until.time, part.until.time) };
    open.from = { ...open.from, time: Math.min(open.from.time, part.from.time) };
  }
  return stretches;
}

type Unreadable = Extract<HistoryLine, { kind: "Unreadable" }>;

function* changeLines(content: Buffer, segment: Segment, after: number, search: Search): Generator<HistoryLine> {
  const { query, clusterID, since, until } = search;
  const { first, last } = segment;
  const late: HistoryLine[] =
    segment.since === undefined ? [] : [{ kind: "Late", clusterID, first, last, since: iso(segment.since) }];
  const filter = { clusterID, prefix: Buffer.from(query.prefix), after, since, until };
  for (const changes of findChanges(content, segment, filter))
    yield* [...late.splice(0), { kind: "Changes", clusterID, changes } as const];
}

/** A segment that is damaged, or encrypted to another identity, hides only its own revisions. */
async function* readChanges(segments: Segment[], start: number, search: Search): AsyncGenerator<HistoryLine> {
  const { store, query, clusterID } = search;
  /** Adjacent segments that cannot be read are reported in one line. */
  const unreadable: Unreadable[] = [];
  let after = start;
  for (const [segment, content] of readAhead(store, segments, { identity: query.identity })) {
    try {
      for (const line of changeLines(await content, segment, after, search)) yield* [...unreadable.splice(0), line];
      yield* unreadable.splice(0);
    } catch (error) {
      const located = errorAt(segment.key, error);
      if (!isPermanent(error)) throw located;
      const { first = after + 1, cause = describeError(located) } = unreadable.pop() ?? {};
      unreadable.push({ kind: "Unreadable", clusterID, first, last: segment.last, cause });
    }
    after = segment.last;
  }
  yield* unreadable;
}

async function* readStretch({ from, until, segments }: Stretch, search: Search): AsyncGenerator<HistoryLine> {
  const { clusterID, since } = search;
  if (until.time < since || (from.time === until.time && segments.length === 0)) return;
  const start = iso(Math.min(Math.max(from.time, since), search.until));
  const end = until.time > search.until ? { time: iso(search.until) } : formatMoment(until);
  const hasEarlier = segments.some(({ time }) => time < since);
  yield { kind: "Covered", clusterID, from: start, until: end, hasEarlier };
  const isWanted = ({ time }: Segment, i: number): boolean =>
    time >= since && (segments[i - 1]?.time ?? 0) <= search.until;
  const before = segments[segments.findIndex(isWanted) - 1]?.last ?? from.revision;
  yield* readChanges(segments.filter(isWanted), before, search);
}

/** Reports what is unknown before a stretch begins. */
function unknownBefore({ from }: Stretch, previous: Stretch | undefined, search: Search): HistoryLine[] {
  const { clusterID, since } = search;
  if (from.time < since) return [];
  if (previous) return [{ kind: "Gap", clusterID, first: previous.until.revision + 1, last: from.revision }];
  // Revision 1 is that of an empty cluster.
  return from.revision > 1 ? [{ kind: "UnknownBefore", clusterID, time: iso(from.time) }] : [];
}

async function* searchHistory(history: History, present: Present, search: Search): AsyncGenerator<HistoryLine> {
  const { clusterID } = search;
  const stretches = joinStretches(history, "cause" in present ? undefined : present);
  for (const [i, stretch] of stretches.entries()) {
    const previous = stretches[i - 1];
    if (previous && previous.until.time > search.until) return;
    if (previous && stretch.from === present)
      yield { kind: "NotShipped", clusterID, first: previous.until.revision + 1, last: stretch.from.revision };
    else yield* unknownBefore(stretch, previous, search);
    yield* readStretch(stretch, search);
  }
  const last = stretches.at(-1)?.until;
  if (!last) yield { kind: "UnknownBefore", clusterID };
  else if ("cause" in present && last.time <= search.until)
    yield { kind: "UnknownAfter", clusterID, ...formatMoment(last), cause: present.cause };
}

/** Yields the changes to the keys under a prefix, oldest first and without values. `folder` contains all histories. */
export async function* listChanges(
  store: Store,
  folder: string,
  query: HistoryQuery,
  present: Present,
): AsyncGenerator<HistoryLine> {
  const since = Date.now() - query.sinceMs;
  const line = lineOfDescent(await readHistories(store, folder), query.own);
  const ancestors = query.own.lineage?.ancestors ?? [];
  for (const { clusterID, until } of ancestors)
    if (Date.parse(until) >= since && !line.some(({ history }) => history.clusterID === clusterID))
      yield { kind: "UnknownBefore", clusterID };
  const generations = line.filter(({ until }) => until >= since).reverse();
  for (const { history, until } of generations.sort((a, b) => a.until - b.until)) {
    const { clusterID } = history;
    // Members that a restore replaces keep serving for a few seconds. A cluster that was only copied diverges from then
    // on.
    const isReplaced = ancestors.some((ancestor) => ancestor.clusterID === clusterID && ancestor.replaced);
    const end =
      until === Infinity ? present : { cause: `It was left at ${iso(until)}, and no later change was shipped` };
    yield* searchHistory(history, end, { store, query, clusterID, since, until: isReplaced ? Infinity : until });
  }
}
