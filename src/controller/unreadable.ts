import { Status } from "../api/status.js";
import { formatTime } from "../api/time.js";

interface Stored {
  metadata: { generation: number; creationTimestamp?: string | null };
  status?: unknown;
}

/** The status for a spec that this operator cannot read at all. Nothing is done to such a cluster. */
export function unreadableStatus({ metadata, status }: Stored, problem: string): Partial<Status> {
  const observedGeneration = metadata.generation;
  const message = `${problem}. This operator changes nothing until it can read the spec; do its CRDs come from another release?`;
  const last = Status.pick({ conditions: true }).safeParse(status).data?.conditions ?? [];
  const conditions = ["ProvisioningStarted", "Ready"].map((type) => {
    const since = last.find((each) => each.type === type && each.status === "False")?.lastTransitionTime;
    const lastTransitionTime = since ?? formatTime(Date.now() - 999);
    return {
      type,
      status: "False" as const,
      reason: "PreCheckFailed",
      message,
      observedGeneration,
      lastTransitionTime,
    };
  });
  return { observedGeneration, phase: "Abnormal", reason: "PreCheckFailed", conditions };
}
