/** Renders the status screen of one cluster, for a reader who is handling an incident. */
import { CLUSTERS } from "../api/names.js";
import { isFailedWork } from "../api/reasons.js";
import { isOwnState, Status, type Condition, type MemberStatus } from "../api/status.js";
import type { KubeObject } from "../kube/kinds.js";
import { backupSummary } from "./backup-view.js";
import { parseStatus, scopeFlags, stripControls } from "./context.js";
import { siteTable, standbyLines } from "./site-view.js";
import { alignColumns } from "./table.js";
import { waitingLines, type Waiting } from "./waiting.js";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
type Colour = keyof typeof CODES;
export type Paint = (colour: Colour, text: string) => string;

export const createPainter =
  (isColoured: boolean): Paint =>
  (colour, text) =>
    isColoured ? `\x1b[${CODES[colour]}m${text}\x1b[0m` : text;

const COLOURS: Record<string, Colour> = {
  ...{ Running: "green", Voter: "green", Standby: "green", Stopped: "dim", Source: "dim", Remote: "dim" },
  ...{ Failed: "red", Abnormal: "red", Unhealthy: "red", RollingBack: "red", Unknown: "red" },
};
const stateColour = (word: string): Colour => COLOURS[word] ?? "yellow";

export function sizeColumn(bytes: number | undefined): string | undefined {
  if (bytes === undefined) return undefined;
  const power = Math.min(3, Math.max(1, Math.floor(Math.log2(bytes) / 10)));
  return `${Number((bytes / 1024 ** power).toFixed(1))}${" KMG"[power]}i`;
}

function memberTable(members: MemberStatus[], paint: Paint): string[] {
  const hasExits = members.some(({ restarts, lastExit }) => restarts || lastExit);
  const head = [
    "MEMBER",
    "STATE",
    "ROLE",
    "LAG",
    "VERSION",
    "SIZE",
    "NODE",
    ...(hasExits ? ["RESTARTS", "LAST EXIT"] : []),
  ];
  const rows = members.map(({ name, state, reason, role, lag, version, dbSizeBytes, node, restarts = 0, lastExit }) => [
    name,
    state === "Voter" || state === "Planned" ? (reason ?? state) : state,
    role,
    lag,
    version,
    sizeColumn(dbSizeBytes),
    node,
    ...(hasExits ? [restarts, lastExit && `${lastExit.reason} (${lastExit.code}) at ${lastExit.time}`] : []),
  ]);
  const [first = "", ...lines] = alignColumns([head, ...rows], (cell, row, column) =>
    row > 0 && column === 1 ? paint(stateColour(cell), cell) : cell,
  );
  return lines.length > 0 ? [paint("dim", first), ...lines] : [];
}

function suggestedCommands(name: string, status: Status, scope: string, waiting: Waiting[]): string[] {
  const reasons = status.conditions.map(({ reason }) => reason);
  const plugin = (command: string, ...more: string[]): string =>
    ["kubectl quorate", command, name, ...more, scope].join(" ");
  const inspectCommands = ({ name: pod, podPhase, reason, memberJoined }: MemberStatus): string[] => {
    if (podPhase !== "Running") return podPhase ? [`kubectl describe pod ${pod} ${scope}`] : [];
    const hasCrashed = memberJoined ? reason === "MemberCrashing" : reasons.includes("MemberCrashing");
    return [`kubectl logs ${pod} -c etcd ${scope}${hasCrashed ? " --previous" : ""}`];
  };
  const unhealthy = status.members.filter(({ state }) => state === "Unhealthy" && status.phase !== "Stopped");
  const joiner = status.members.find(
    ({ memberJoined, state, reason, lastAction }) =>
      !memberJoined && isOwnState(state) && (reason !== "WaitingForTurn" || lastAction),
  );
  const { survivor } = status;
  const when = (reason: string, hint: string): string[] => (reasons.includes(reason) ? [hint] : []);
  const isDegraded = ["Failed", "Abnormal"].includes(status.phase);
  const isAiling = status.conditions.some(({ type, status }) => type === "Healthy" && status === "False");
  const loss = waiting.some(({ losesData }) => losesData) ? "   # starts the requests above, which can lose data" : "";
  return [
    ...(isDegraded || isAiling ? [plugin("diagnose")] : []),
    ...["SpaceLow", "AlarmRaised", "QuotaExceeded"].flatMap((reason) => when(reason, plugin("usage"))),
    ...(isDegraded ? [...unhealthy, ...(joiner ? [joiner] : [])] : []).flatMap(inspectCommands),
    // A member whose Pod is rejected has intact data, and its replacement would be rejected too.
    ...(reasons.includes("ApplyResourcesFailed") ? [] : unhealthy).flatMap((member) =>
      when("MemberUnhealthy", `${plugin("replace", member.name)}   # if it will not come back`),
    ),
    ...(survivor
      ? [`${plugin("recover", survivor)}   # if the others will not come back; can lose the last writes`]
      : []),
    ...when("AwaitingPromotion", plugin("promote")),
    ...when("AwaitingCutover", plugin("cutover")),
    ...when("RolloutRolledBack", plugin("retry")),
    ...when("Paused", `${plugin("resume")}${loss}`),
    ...when("Stopped", `kubectl scale ${CLUSTERS} ${name} --replicas=3 ${scope}`),
    ...when("BackupFailed", `${plugin("backup")} --wait`),
    ...["PreCheckFailed", "AlarmRaised", "VolumeFull"].flatMap((reason) =>
      when(reason, `kubectl edit ${CLUSTERS} ${name} ${scope}`),
    ),
  ];
}

/**
 * Reasons that are not shown as problems. A missing voter is reported with its own cause, and a cluster of one or two
 * voters is small on purpose. The others are normal stages.
 */
const NOT_PROBLEMS = [
  "TooFewVoters",
  "Registering",
  "Syncing",
  "Checked",
  "Joining",
  "CuttingOver",
  "Withdrawn",
  "EnablingTLS",
];

const CHECKS = ["Adopted", "SitesConnected"];

/** Returns the failing conditions without duplicates, because several conditions often have the same cause. */
export function distinctProblems(
  { conditions, phase, clusterID }: Status,
  progress: Condition | undefined,
): Condition[] {
  const failing = conditions.filter(({ type, status }) => type !== "Progressing" && status === "False");
  // Before an adoption or a join has begun, the other conditions are not expected to be true.
  const check = failing.filter(
    ({ type, reason }) => !clusterID && CHECKS.includes(type) && !["AdoptIgnored", "AwaitingAddress"].includes(reason),
  );
  const bad = (check.length > 0 ? check : failing).filter(
    ({ reason }) => !NOT_PROBLEMS.includes(reason) && phase !== "Stopped",
  );
  const isProgress = progress?.status === "True" && phase !== "Abnormal" && !isFailedWork(progress.reason);
  const shown = isProgress ? [progress.message] : [];
  const readyFirst = bad.toSorted((a, b) => Number(b.type === "Ready") - Number(a.type === "Ready"));
  return readyFirst.filter(({ message, type }) => {
    const isNew =
      !shown.some((other) => other.includes(message)) &&
      (["Failed", "Abnormal"].includes(phase) || type !== "Available");
    shown.push(message);
    return isNew;
  });
}

function section(title: string, lines: string[], paint: Paint): string[] {
  return lines.length > 0 ? ["", paint("bold", title), ...[...new Set(lines)].map((line) => `  ${line}`)] : [];
}

function headline(status: Status): string {
  const { ready, version, leader, rollout } = status;
  const ailment = status.conditions.find((each) => each.type === "Healthy" && each.status === "False");
  const isRolling = rollout && ["Rolling", "Pending"].includes(rollout.state);
  const parts = [
    `${ready} healthy`,
    ailment && `but ${ailment.reason}`,
    version && `etcd ${version}`,
    leader && `leader ${leader}`,
    isRolling && `rollout to ${rollout.to}: ${rollout.rolledOut} of ${status.replicas || 1} done`,
  ];
  return stripControls(parts.filter(Boolean).join(", "));
}

/** `Healthy` is about speed, memory and space. Beside a member that is down, its True would only confuse. */
function goodNews({ conditions }: Status): string[] {
  const [ready, healthy] = ["Ready", "Healthy"].map((type) =>
    conditions.find((each) => each.type === type && each.status === "True"),
  );
  return ready ? ["", ready.message, ...(healthy ? [`Healthy: ${healthy.message}`] : [])] : [];
}

export interface Surroundings {
  waiting?: Waiting[];
  placeFlags?: string[];
  /** Without it, no age is shown. */
  now?: number;
}

export function renderScreen(cluster: KubeObject, paint: Paint, around: Surroundings = {}): string {
  const { waiting = [], placeFlags = [], now } = around;
  const scope = scopeFlags({ placeFlags }, cluster);
  const { namespace, name, generation } = cluster.metadata;
  const status = parseStatus(cluster);
  const title = paint("bold", `${namespace}/${name}`);
  if (!status) {
    const why = Status.pick({ conditions: true }).safeParse(cluster.status).data?.conditions[0]?.message;
    return `${title}  ${stripControls(why ?? "has no status yet. Is the operator running, and does it watch this namespace?")}`;
  }
  const progress = status.conditions.find(({ type }) => type === "Progressing");
  const troubles = distinctProblems(status, progress).map(
    ({ reason, message }) => `${paint("red", stripControls(reason))}: ${stripControls(message)}`,
  );
  const stale = status.observedGeneration < generation ? ["The operator has not seen the newest spec yet."] : [];
  const isShown =
    !progress || progress.reason === "Idle" || troubles.some((line) => line.includes(stripControls(progress.message)));
  return [
    `${title}  ${paint(stateColour(status.phase), status.phase)}  ${headline(status)}`,
    ...(status.members.length > 0 ? ["", ...memberTable(status.members, paint)] : []),
    ...section("Sites", [...siteTable(status), ...standbyLines(status)], paint),
    ...goodNews(status).map(stripControls),
    ...section("What is wrong", [...stale, ...troubles], paint),
    ...section("What happens next", isShown ? [] : [stripControls(progress.message)], paint),
    ...section("Requests that wait", waitingLines(waiting, scope).map(stripControls), paint),
    ...section("Backups", backupSummary(cluster, now).map(stripControls), paint),
    ...section("What to type", suggestedCommands(name, status, scope, waiting).map(stripControls), paint),
  ].join("\n");
}
