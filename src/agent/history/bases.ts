/** Decides which snapshots a cluster can be restored from, given its current settings. */
import { minorVersion } from "../../api/version.js";
import type { History, Snapshot } from "./histories.js";
import { recipientsDigest } from "./segment-name.js";

/** The cluster that the restored data must be compatible with. */
export interface Target {
  version: string;
  /** False for a cluster with neither TLS nor tokens. Data with authentication enabled would lock quorate out of it. */
  canLogIn?: boolean;
}

export const isCompatible = ({ version, hasAuth }: Snapshot, target: Target): boolean =>
  minorVersion(version) <= minorVersion(target.version) && !(hasAuth && target.canLogIn === false);

export const withCompatibleSnapshots = (history: History, target: Target): History => ({
  ...history,
  snapshots: history.snapshots.filter((snapshot) => isCompatible(snapshot, target)),
});

/** Keeps only the snapshots that are newer than every file that is encrypted to other recipients. */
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
