/** The commands that send a request to the operator, and wait for its answer. */
import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { ANNOTATIONS, CLUSTERS, GROUP, type Requests } from "../api/names.js";
import type { MemberState, MemberStatus } from "../api/status.js";
import type { KubeObject } from "../kube/kinds.js";
import { UsageError } from "./arguments.js";
import { confirm } from "./confirm.js";
import { findCondition, isPaused, print, parseStatus, type Command, type Context } from "./context.js";
import type { Kubectl } from "./kubectl.js";

const ANSWER_MS = 20_000;
const Event = z.object({ reason: z.string().default(""), message: z.string().default("") });
type Event = z.infer<typeof Event>;

/** Yields the cluster's past and new events. It polls only for a user who may list events but not watch them. */
async function* followEvents(kubectl: Kubectl, { metadata }: KubeObject): AsyncGenerator<KubeObject> {
  const selector = `--field-selector=involvedObject.uid=${metadata.uid}`;
  try {
    for await (const { object } of kubectl.watch("events", selector)) yield object;
  } catch {
    for (; ; await pause(500)) yield* await kubectl.list("events", selector);
  }
}

async function findAnswer(events: AsyncIterable<KubeObject>, asked: string): Promise<Event | undefined> {
  for await (const event of events)
    if (event.metadata.annotations[ANNOTATIONS.request] === asked) return Event.parse(event);
  return undefined;
}

/** Sets the annotation. The request stands even if no answer comes in time, or this user may not read events. */
async function ask(kubectl: Kubectl, cluster: KubeObject, asked: string): Promise<Event | undefined> {
  const listening = new AbortController();
  const answer = findAnswer(followEvents(kubectl.until(listening.signal), cluster), asked).catch(() => undefined);
  try {
    await kubectl.run(["annotate", "--overwrite", CLUSTERS, cluster.metadata.name, asked]);
    return await Promise.race([answer, pause(ANSWER_MS, undefined, { signal: listening.signal })]);
  } finally {
    listening.abort();
  }
}

export function checkTakesRequests(cluster: KubeObject): void {
  const { name, deletionTimestamp } = cluster.metadata;
  if (deletionTimestamp) throw new Error(`${name} is being deleted, so nothing would happen.`);
  if (isPaused(cluster)) throw new Error(`${name} is paused, so nothing would happen: resume it first.`);
}

export async function request(
  context: Context,
  cluster: KubeObject,
  what: keyof Requests,
  value: string,
): Promise<number> {
  const { name } = cluster.metadata;
  checkTakesRequests(cluster);
  const asked = `${GROUP}/${what}=${value}`;
  const answer = await ask(context.kubectl, cluster, asked);
  const result = answer?.reason.replace("Request", "") ?? "Unanswered";
  const message = answer?.message ?? `Set ${asked}, and saw no answer yet. See: kubectl quorate status ${name}`;
  print(context, message, { cluster: name, request: what, value, result, message });
  return result === "Ignored" ? 1 : 0;
}

/** The operator acts on each value only once, so each request uses the current time. */
export const now = (): string => new Date().toISOString();

export const promote: Command = (context, cluster) => {
  const canary = parseStatus(cluster)?.rollout?.canary;
  if (!canary) throw new Error(`${cluster.metadata.name} has no canary.`);
  return request(context, cluster, "promote", canary);
};

export const retry: Command = (context, cluster) => request(context, cluster, "retry", now());

const Scaled = z.object({ replicas: z.number() });

export function checkIsRunning(cluster: KubeObject): void {
  checkTakesRequests(cluster);
  if (Scaled.safeParse(cluster.spec).data?.replicas === 0)
    throw new Error(`${cluster.metadata.name} is stopped, because spec.replicas is 0. Scale it up first.`);
}

export function findMember(cluster: KubeObject, name: string): MemberStatus {
  const members = parseStatus(cluster)?.members ?? [];
  const member = members.find((each) => each.name === name);
  if (member) return member;
  const names = members.map((each) => each.name).join(", ") || "none";
  throw new Error(`${cluster.metadata.name} has no member ${name}. It has: ${names}.`);
}

export const hasQuorum = (cluster: KubeObject): boolean => findCondition(cluster, "Available")?.status === "True";

export const restart: Command = async (context, cluster) => {
  const { name } = cluster.metadata;
  const outage = (parseStatus(cluster)?.replicas ?? 3) < 3 ? " With fewer than three voters, that is an outage." : "";
  const delay = hasQuorum(cluster) ? "" : `\n${name} has no quorum now, so the members that still run wait for it.`;
  await confirm(context, cluster, {
    consequence: `Every member of ${name} restarts, one at a time.${outage}${delay}`,
    check: checkIsRunning,
  });
  return request(context, cluster, "restart", now());
};

const cancelReplace: Command = async (context, cluster) => {
  const { name, annotations } = cluster.metadata;
  const member = annotations[`${GROUP}/replace`];
  if (!member || (context.words[2] ?? member) !== member)
    throw new Error(`Nobody has asked to replace ${context.words[2] ?? "a member"} of ${name}.`);
  if (!parseStatus(cluster)?.members.some((each) => each.name === member))
    throw new Error(`${name} has no member ${member} any more, so there is nothing to cancel.`);
  await context.kubectl.run(["annotate", CLUSTERS, name, `${GROUP}/replace-`]);
  print(context, `${member} stays, unless it was being removed this very moment.`, {
    cluster: name,
    cancelled: member,
  });
  return 0;
};

const NOT_REPLACEABLE: Partial<Record<MemberState, string>> = {
  Source: "belongs to the etcd that is being adopted, and leaves at the cutover",
  Unknown: "was added by somebody else, and quorate does not manage it",
  Leaving: "is already leaving",
  RollingBack: "is already being removed, because its join has failed",
};

function checkReplace(cluster: KubeObject, member: string): void {
  checkIsRunning(cluster);
  const obstacle = NOT_REPLACEABLE[findMember(cluster, member).state];
  if (obstacle) throw new Error(`${member} cannot be replaced: it ${obstacle}.`);
  const available = findCondition(cluster, "Available");
  if (available?.status !== "True" || available.reason === "LockedOut")
    throw new Error(
      `${member} cannot be replaced: that needs a quorum, and quorate can reach none in ${cluster.metadata.name}. ${available?.message ?? ""} See: kubectl quorate status ${cluster.metadata.name}`,
    );
}

export const replace: Command = async (context, cluster) => {
  if (context.flags.includes("cancel")) return cancelReplace(context, cluster);
  const member = context.words[2];
  if (!member) throw new UsageError("Write it like: kubectl quorate replace CLUSTER MEMBER");
  await confirm(context, cluster, {
    consequence: `${member} leaves the cluster and its volume is deleted. A new member takes its place.`,
    check: (current) => checkReplace(current, member),
  });
  return request(context, cluster, "replace", member);
};

function checkCutover(cluster: KubeObject): void {
  checkTakesRequests(cluster);
  const adoption = findCondition(cluster, "Adopted");
  if (!parseStatus(cluster)?.clusterID || !["Joining", "AwaitingCutover"].includes(adoption?.reason ?? ""))
    throw new Error(`${cluster.metadata.name} is not waiting for a cutover. ${adoption?.message ?? ""}`);
}

export const cutover: Command = async (context, cluster) => {
  await confirm(context, cluster, {
    consequence: `The source's members are stopped and removed, and ${cluster.metadata.name} takes over. This cannot be undone.`,
    check: checkCutover,
  });
  return request(context, cluster, "cutover", parseStatus(cluster)?.clusterID ?? "");
};
