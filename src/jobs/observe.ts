/** How a Job stands, from its Pod. An injected sidecar can keep the Job itself from ever completing. */
import { z } from "zod";
import { LASTING_EXIT, MAX_ERROR_LENGTH } from "../api/agent-task.js";
import { ANNOTATIONS } from "../api/names.js";
import { exitReasonIn, hasEnded } from "../etcd/log.js";
import type { KubeApi } from "../kube/api.js";
import { eventsAbout } from "../kube/events.js";
import type { KubeObject } from "../kube/kinds.js";
import type { Job } from "../cluster/facts.js";
import { COPY, RESTORING, WORK } from "./manifest.js";
import { PodContent, readPod, type ContainerStatus } from "../cluster/observe/pod.js";

type Standing = Pick<Job, "state" | "message" | "endedAt"> &
  Partial<Pick<Job, "hasWorked" | "hasRefused" | "isLasting">>;

type Exit = NonNullable<ContainerStatus["state"]["terminated"]>;

const Content = z.object({
  status: z
    .object({
      conditions: z
        .array(z.object({ type: z.string(), status: z.string(), lastTransitionTime: z.string() }))
        .default([]),
    })
    .prefault({}),
});

/** A Pod this young is not asked why it has not started. */
const STARTING_MS = 5000;
/** How long a Job outlasts its node's silence. */
const LOST_MS = 30_000;
const DEADLINE_HOURS = 6;
const NO_START = "etcd does not run on it: ";
const LOG_MS = 2000;

async function warningOn(
  api: KubeApi,
  { metadata: { namespace, uid, creationTimestamp } }: KubeObject,
): Promise<string> {
  if (Date.now() - Date.parse(creationTimestamp ?? "") < STARTING_MS) return "";
  const warning = (await eventsAbout(api, namespace, uid)).findLast(({ type }) => type === "Warning");
  // Each of a Job's tries at a Pod has another name.
  return warning ? `Kubernetes says: ${warning.message.replace(/pods "[^"]*"/, "its Pod")}` : "";
}

/** The agent leaves one sentence. etcdutl leaves its log, with the error after "Error:" or in a panic. */
function exitMessageOf(name: string, { exitCode, reason, message }: Exit): string {
  if (reason === "OOMKilled") return "it ran out of memory, so raise the limit in spec.backup.resources";
  if (name === COPY) return NO_START + exitReasonIn(message).message;
  const lines = message.trim().split("\n");
  const line = lines.find((each) => /^(Error|panic): |\t(fatal|panic)\t/.test(each)) ?? lines.at(-1);
  return line?.replace(/^Error: /, "").slice(0, MAX_ERROR_LENGTH) || `it exited with code ${exitCode}`;
}

/** The kubelet starts a sidecar again, but what it has lost by then is lost. */
const exitOf = ({ state, lastState }: ContainerStatus): Exit | undefined => lastState.terminated ?? state.terminated;
const isWorking = ({ name }: ContainerStatus): boolean => name === WORK || name === RESTORING;
const haveWorked = (containers: ContainerStatus[]): boolean =>
  containers.some((each) => isWorking(each) && (each.state.running ?? each.state.terminated));

function endOf(containers: ContainerStatus[]): Standing | undefined {
  const last = containers.find(({ name }) => name === WORK)?.state.terminated;
  if (last?.exitCode === 0)
    return { state: "Succeeded", message: last.message, endedAt: last.finishedAt, hasWorked: true };
  // Sidecars are stopped once another container has failed, and come before it.
  const failed = containers.findLast((each) => exitOf(each)?.exitCode);
  const exit = failed && exitOf(failed);
  if (!failed || !exit) return undefined;
  const isOwnError = exit.exitCode <= 128;
  return {
    state: "Failed",
    message: exitMessageOf(failed.name, exit),
    endedAt: exit.finishedAt,
    hasWorked: haveWorked(containers),
    hasRefused: isOwnError && (isWorking(failed) || failed.name === COPY),
    isLasting:
      exit.exitCode === LASTING_EXIT ||
      exit.reason === "OOMKilled" ||
      (isOwnError && [RESTORING, COPY].includes(failed.name)),
  };
}

/** A Pod on a node that has died stays `Running` for ever. Only the node controller makes it unready without its containers. */
export function lossOf(pod: KubeObject, hours = DEADLINE_HOURS): Standing | undefined {
  const { spec, status } = PodContent.parse(pod);
  const now = Date.now();
  const { createdAt, deleteBy = Infinity } = readPod(pod);
  const [ready, containers] = ["Ready", "ContainersReady"].map((name) =>
    status.conditions.find(({ type }) => type === name),
  );
  const lostAt = ready?.status === "False" && containers?.status === "True" ? ready.lastTransitionTime : Infinity;
  const ends = [
    [status.phase === "Failed" ? createdAt : Infinity, `its Pod ended: ${status.message}`],
    [lostAt + LOST_MS, `its node ${spec.nodeName} has stopped reporting`],
    [deleteBy, `its Pod was deleted, and does not end on ${spec.nodeName}`],
    [spec.nodeName ? createdAt + hours * 3_600_000 : Infinity, `it did not end within ${hours} hours`],
  ] as const;
  const end = ends.find(([at]) => at < now);
  return end && { state: "Failed", message: end[1], endedAt: end[0], hasWorked: true };
}

/** A Pod's status holds only the last 2 KiB of the log, and one line of etcd's can be longer than that. */
async function whyNoStart(
  api: KubeApi,
  { metadata }: KubeObject,
  containers: ContainerStatus[],
): Promise<string | undefined> {
  const previous = !containers.find(({ name }) => name === COPY)?.state.terminated;
  const query = { container: COPY, tailLines: 2000, limitBytes: 2_000_000, previous };
  const log = await api.log(metadata.namespace, metadata.name, query, LOG_MS).catch(() => "");
  return hasEnded(log) ? NO_START + exitReasonIn(log).message : undefined;
}

export async function standingOf(api: KubeApi, pod: KubeObject, hours?: number): Promise<Standing> {
  const { status } = PodContent.parse(pod);
  const containers = [...status.initContainerStatuses, ...status.containerStatuses].filter(({ name }) =>
    name.startsWith(WORK),
  );
  const end = endOf(containers) ?? lossOf(pod, hours);
  if (!end) return standingBeforeEnd(api, pod, containers);
  const cause = end.message.startsWith(NO_START) ? await whyNoStart(api, pod, containers) : undefined;
  return { ...end, message: cause ?? end.message };
}

async function standingBeforeEnd(api: KubeApi, pod: KubeObject, containers: ContainerStatus[]): Promise<Standing> {
  const { unschedulable } = readPod(pod);
  const hasWorked = haveWorked(containers);
  const waiting = containers.find(({ state }) => state.waiting?.message)?.state.waiting;
  if (!waiting && containers.some(({ state }) => state.running ?? state.terminated))
    return { state: "Running", message: "", hasWorked };
  const said =
    (unschedulable && `the scheduler says: ${unschedulable}`) ?? (waiting && `the kubelet says: ${waiting.message}`);
  const isBlocked = waiting?.reason === "CreateContainerConfigError" || /claim "[^"]*" not found/.test(said ?? "");
  if (said && isBlocked) return { state: "Blocked", message: said, hasWorked };
  return {
    state: "Waiting",
    message: said ? `Its Pod has not started; ${said}` : await warningOn(api, pod),
    hasWorked,
  };
}

async function standingWithoutPod(api: KubeApi, job: KubeObject): Promise<Standing> {
  const end = Content.parse(job).status.conditions.find(
    ({ status, type }) => status === "True" && type !== "Suspended",
  );
  return end
    ? { state: "Failed", message: "its Pod was deleted", endedAt: Date.parse(end.lastTransitionTime), hasWorked: true }
    : { state: "Waiting", message: await warningOn(api, job) };
}

/** The Job of that name that this object owns. Read live: Jobs are few and short, and none is cached. */
export async function readJob(
  api: KubeApi,
  owner: { namespace: string; uid: string },
  name: string,
): Promise<Job | undefined> {
  const { namespace } = owner;
  const job = await api.get({ kind: "Job", namespace, name });
  if (!job?.metadata.ownerReferences.some(({ uid }) => uid === owner.uid)) return undefined;
  const { uid, annotations, creationTimestamp } = job.metadata;
  const pods = await api.list(
    { kind: "Pod", namespace },
    { labelSelector: `batch.kubernetes.io/controller-uid=${uid}` },
  );
  const standing = await (pods.items[0] ? standingOf(api, pods.items[0]) : standingWithoutPod(api, job));
  const createdAt = Date.parse(creationTimestamp ?? "");
  return {
    uid,
    createdAt,
    inputs: annotations[ANNOTATIONS.source] ?? "",
    stage: annotations[ANNOTATIONS.stage],
    hasWorked: false,
    hasRefused: false,
    ...standing,
  };
}
