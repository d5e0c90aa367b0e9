/** Decides whether the continuous backup needs a new snapshot. */
import type { Shipping } from "../../api/shipping.js";
import { minorVersion } from "../../api/version.js";
import { sinceKeyChange, withCompatibleSnapshots } from "./bases.js";
import type { ShipperState } from "./recoverable.js";
import { isReplayTooLong } from "./replay-time.js";
import { revisionRuns } from "./windows.js";

/** One day of segments at the default interval. A snapshot after this many lets retention prune the segments. */
const SEGMENTS_PER_SNAPSHOT = 8640;

interface Progress extends Pick<ShipperState, "own" | "target" | "recipients"> {
  /** The last revision that is in the store, and the last that could not be shipped. */
  shipped: number;
  lost?: number;
}

export function snapshotsDue(
  { own, target, recipients, shipped, lost = 0 }: Progress,
  now: number,
): Pick<Shipping, "needsSnapshot" | "slowReplayFrom"> {
  const { segments, snapshots } = withCompatibleSnapshots(sinceKeyChange(own, recipients), target);
  const run = revisionRuns(segments).at(-1);
  const unbrokenAfter = Math.max(lost, run && run.last >= shipped ? run.first - 1 : shipped);
  // A snapshot from before an upgrade can still be restored, but not after a second upgrade.
  const bases = snapshots.filter(
    ({ upTo, version, revision }) =>
      upTo && revision >= unbrokenAfter && minorVersion(version) === minorVersion(target.version),
  );
  // A snapshot that only shortens a replay does not count here, so that it changes nothing about the window.
  const base = bases.findLast(({ keptBy }) => keptBy !== "Window");
  if (!base || (segments.at(-SEGMENTS_PER_SNAPSHOT)?.first ?? 0) > base.revision) return { needsSnapshot: true };
  // A user may delete a manual snapshot at any time.
  const { revision } = bases.findLast(({ keptBy }) => keptBy !== "User") ?? base;
  return { needsSnapshot: false, slowReplayFrom: isReplayTooLong(segments, revision, now) ? revision : undefined };
}
