/**
 * If a new cluster's manifest has no `version` and the default is too old for its snapshot, it gets the snapshot's
 * version.
 */
import { z } from "zod";
import { parseJSON } from "../../api/json.js";
import { versionProblem, type Fetched } from "../../api/restore.js";
import { DEFAULT_VERSION, type Spec } from "../../api/spec.js";
import type { Observation } from "../../cluster/observation.js";
import type { SafeStep } from "../../plan/step.js";
import type { KubeObject } from "../../kube/kinds.js";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const Manifest = z.object({ spec: z.record(z.string(), z.unknown()) });

/** The API server fills in the default, so only the manifest that `kubectl apply` records shows whether it was set. */
export function isVersionUnset({ metadata }: KubeObject, { version, image }: Spec): boolean {
  if (version !== DEFAULT_VERSION || image.reference) return false;
  const manifest = parseJSON(metadata.annotations[LAST_APPLIED], Manifest);
  return manifest !== undefined && !manifest.spec.version;
}

/** Another tool's snapshot records only its minor version, which is not enough to choose an image. */
export function useSnapshotVersion(
  { isVersionUnset: isUnset }: Observation,
  { version }: Fetched,
): SafeStep | undefined {
  const isFullVersion = version?.split(".").length === 3;
  if (!isUnset || !isFullVersion || !versionProblem(version, DEFAULT_VERSION)) return undefined;
  const message = `Set spec.version to ${version}, the version of the snapshot, since the manifest has none.`;
  return { kind: "SetVersion", version, needsLiveRead: true, events: [{ reason: "Restored", message }] };
}
