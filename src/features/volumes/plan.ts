/** Restarts the members whose file systems grow only when their volumes are mounted again. */
import type { Observation } from "../../cluster/observation.js";
import { livePod } from "../../member/facts/facts.js";
import type { Member } from "../../member/facts/member.js";
import { hasGrownSince } from "../../member/pvcs.js";
import { restartOneByOne } from "../../member/restarts.js";
import type { Intent } from "../../plan/intent.js";

/** The kubelet grows a mounted file system when it next syncs the Pod, which it does every 60 to 90 s. */
const ONLINE_RESIZE_MS = 100_000;

/** When the member restarts for its file system. A Pod records the size that it was created for, so this happens once. */
export function resizeRestartTime(member: Member): number | undefined {
  const { pvc } = member;
  const pod = livePod(member);
  if (pvc?.expansion?.stage !== "FileSystemResizePending" || !pod || !hasGrownSince(pvc, pod)) return undefined;
  // An expansion that an earlier release began must not make the upgrade of the operator restart a member.
  if (!pvc.isSizeRecorded) return undefined;
  return (pvc.expansion.since ?? 0) + ONLINE_RESIZE_MS;
}

export const planFileSystemResize = (observed: Observation): Intent | undefined =>
  restartOneByOne(observed, (member) =>
    observed.now >= (resizeRestartTime(member) ?? Infinity)
      ? { reason: "VolumeExpansion", what: "grow the file system of its PVC, which is FileSystemResizePending" }
      : undefined,
  );
