import type { Ledger } from "../api/ledger.js";
import type { EventReason } from "../api/reasons.js";
import type { Template } from "../api/spec.js";
import type { Member } from "./member.js";
import type { Revision } from "./revision.js";
import type { Seed } from "./seed.js";
import { ANNOTATIONS } from "../api/names.js";

/** An event for the cluster. Those with the same reason and `series` are counted as one. */
export interface Notice {
  reason: EventReason;
  message: string;
  series?: string;
}

export type SupportKind =
  | "Service"
  | "Secret"
  | "PodDisruptionBudget"
  | "ControllerRevision"
  | "ConfigMap"
  | "Pod"
  | "PodMonitor"
  | "PersistentVolumeClaim";

/** A supporting object that is not as it should be. */
export interface Drift {
  /** `Label` puts back what marks it as the cluster's, and changes nothing else. */
  action: "Apply" | "Label" | "Delete";
  kind: SupportKind;
  name: string;
  member?: string;
}

/** What etcd is told at a start on an empty volume. A sealed ticket lets it neither found nor join a cluster. */
export type Ticket = { kind: "Found" } | { kind: "Join"; peers: string } | { kind: "Sealed" };

/** Null takes a key off. */
export interface MetadataPatch {
  labels: Record<string, string | null>;
  annotations: Record<string, string | null>;
}

export interface PodOrder {
  template: Template;
  ticket: Ticket;
  /** In bytes. */
  quota: number;
  metadata: MetadataPatch;
  /** The voters that will still be there afterwards, whose nodes and zones it should avoid most. */
  neighbours: string[];
}

/** One write to Kubernetes or one call to etcd. Any may be cut off, or time out and still commit. */
export type Step = { notices?: Notice[] } & (
  | { kind: "SetFinalizer"; isPresent: boolean }
  | { kind: "WriteLedger"; ledger: Ledger }
  | { kind: "StoreRevision"; revision: Revision }
  | { kind: "Mend"; drift: Drift }
  | { kind: "CreateClaim"; name: string; revision: Revision; isSeeded?: boolean }
  | { kind: "StartSeedJob"; member: Member; seed: Seed; revision: Revision }
  | { kind: "DeleteSeedJob"; member: Member }
  | ({ kind: "RecordMember"; member: Member } & Partial<MetadataPatch>)
  | { kind: "GrowClaim"; member: Member; size: string }
  | { kind: "DeleteClaim"; member: Member }
  | { kind: "StartPod"; member: Member; order: PodOrder }
  | { kind: "SetTicket"; member: Member; ticket: Ticket }
  | { kind: "LabelPod"; member: Member; metadata: MetadataPatch }
  /** With `next`, only if Kubernetes would take a Pod of that template in its place. */
  | { kind: "DeletePod"; member: Member; next?: Template }
  | { kind: "Restart"; member: Member; revision: Revision }
  | { kind: "AddLearner"; member: Member }
  | { kind: "Promote"; member: Member }
  | { kind: "UpdatePeerURL"; member: Member }
  | { kind: "RemoveMember"; member: Member }
  | { kind: "MoveLeader"; member: Member; to: Member }
  | { kind: "CompareHashes"; member: Member }
  | { kind: "EnableDowngrade"; minor: number }
  | { kind: "CancelDowngrade" }
  | { kind: "Compact"; revision: number }
  | { kind: "Defragment"; member: Member }
  | { kind: "ClearAlarm"; alarm: "NOSPACE" | "CORRUPT" }
  | { kind: "ApplyUsers" }
);

export type StepOf<Kind extends Step["kind"]> = Extract<Step, { kind: Kind }>;

/** The member that a step is about. */
export function subjectOf(step: Step): string | undefined {
  if ("member" in step) return step.member.name;
  if (step.kind === "CreateClaim") return step.name;
  return step.kind === "Mend" ? step.drift.member : undefined;
}

/** Names a step in logs and messages, and is the same each time that it is tried. */
export function keyOf(step: Step): string {
  if (step.kind === "Mend") return `${step.drift.action} ${step.drift.kind} ${step.drift.name}`;
  const subject = step.kind === "StoreRevision" ? step.revision.name : subjectOf(step);
  return subject ? `${step.kind} ${subject}` : step.kind;
}

const IRREVERSIBLE: Step["kind"][] = [
  "CreateClaim",
  "DeleteClaim",
  "StartSeedJob",
  "DeleteSeedJob",
  "DeletePod",
  "Restart",
  "Promote",
  "RemoveMember",
  "EnableDowngrade",
  "Defragment",
  "ApplyUsers",
];

/** Whether a stale cache could make this step do harm. It is then planned again from live reads. */
export function needsLiveRead(step: Step): boolean {
  if (step.kind === "StartPod") return step.order.ticket.kind === "Found";
  if (step.kind === "RecordMember")
    return [ANNOTATIONS.seed, ANNOTATIONS.foreignData].some((key) => key in (step.annotations ?? {}));
  // A recovery gives up the cluster.
  if (step.kind === "WriteLedger") return step.ledger.clusterID === undefined && step.ledger.recovery !== undefined;
  return step.kind === "Mend" ? step.drift.action === "Delete" : IRREVERSIBLE.includes(step.kind);
}
