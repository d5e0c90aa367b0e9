/** Which snapshots a cluster, as it is now, can be restored from. */
import { minorOf } from "../../api/version.js";
import type { History, Snapshot } from "./histories.js";
import { recipientsDigest } from "./segment-name.js";

/** What the restored data must suit. */
export interface Target {
  version: string;
  /** False for a cluster without TLS and tokens. Data with authentication on would lock quorate out of it. */
  canLogIn?: boolean;
}

export const suits = ({ version, hasAuth }: Snapshot, target: Target): boolean =>
  minorOf(version) <= minorOf(target.version) && !(hasAuth && target.canLogIn === false);

export const suiting = (history: History, target: Target): History => ({
  ...history,
  snapshots: history.snapshots.filter((snapshot) => suits(snapshot, target)),
});

/** Leaves the snapshots that come after every file which is encrypted to other recipients. */
export function sinceKeyChange(history: History, recipients: string[] | undefined): History {
  const own = recipientsDigest(recipients);
  const isForeign = (digest: string | undefined): boolean => digest !== undefined && digest !== own;
  const revision = history.segments.reduce(
    (most, each) => Math.max(most, isForeign(each.recipients) ? each.last : 0),
    0,
  );
  const last = history.snapshots.findLastIndex((each) => isForeign(recipientsDigest(each.recipients)));
  return { ...history, snapshots: history.snapshots.slice(last + 1).filter((each) => each.revision >= revision) };
}
