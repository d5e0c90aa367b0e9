/** The result of a preview. `kubectl quorate plan -o json` prints it, so its field names must not change. */

export type Action =
  | "Create"
  | "Start"
  | "Stop"
  | "Backup"
  | "CheckOptions"
  | "Canary"
  | "Join"
  | "CancelJoin"
  | "Remove"
  | "Restart"
  | "Resize"
  | "GrowVolume"
  | "Downgrade"
  | "Restore"
  | "Wait";

export interface PlannedStep {
  action: Action;
  member?: string;
  /** Completes the sentence that names the action and the member. */
  detail: string;
  /** Whether the cluster serves no client during this step. */
  outage: boolean;
}

export interface ObjectName {
  kind: string;
  name: string;
}

export interface Effects {
  /** Why the API server or quorate refuses the object, or a part of it. */
  refusals: string[];
  steps: PlannedStep[];
  /** Services, users and other objects that are deleted. A removed member's PVC is in `steps`. */
  deleted: ObjectName[];
  /** The data that is lost. */
  losses: string[];
  warnings: string[];
  /** What the steps depend on, and cannot be known beforehand. */
  unknowns: string[];
}

export interface FieldChange {
  path: string;
  /** Only a single value is given, and no list or object. */
  from?: string;
  to?: string;
}

export interface ObjectPreview extends ObjectName, Effects {
  namespace: string;
  /** What `kubectl apply` does to the object itself. */
  apply: "Create" | "Update" | "Unchanged" | "Refused";
  fields: FieldChange[];
}

export const NO_EFFECTS: Effects = { refusals: [], steps: [], deleted: [], losses: [], warnings: [], unknowns: [] };

export const plannedStep = (action: Action, member?: string, detail = "", outage = false): PlannedStep => ({
  action,
  member,
  detail,
  outage,
});

export const stopSteps = (members: { name: string; pod?: object }[]): PlannedStep[] =>
  members.filter(({ pod }) => pod).map(({ name }) => plannedStep("Stop", name, "", true));
