/** The events that no step announces, because they tell of what befell the cluster. */
import type { MemberStatus, Status } from "../api/status.js";
import type { ClusterEvent } from "../plan/step.js";

/** How one thing stands, such as the leadership, and what to say when it comes to that. */
interface Standing {
  state: string;
  event?: Omit<ClusterEvent, "series">;
  /** Whether it is told even when it is the first that is seen of that thing. */
  isFault?: boolean;
}

interface Track {
  state: string;
  /** How often it has changed since it was last told of. */
  changes: number;
  toldAt: number[];
  /** A state that needs no event when it comes. */
  expected?: string;
}

/** By what each is about. What status cannot tell at the moment is left out, and stands as it was. */
export type Trail = Record<string, Track>;

/** Each thing gets this many events in that time. Further changes are summed up in the next. */
const BURST = { events: 4, ms: 300_000 };
const ASLEEP = ["Stopping", "Stopped", "Starting", "Deleting"];

function quorumIn({ conditions, reason, clusterID, phase }: Status): Standing | undefined {
  const { status, message = "" } = conditions.find(({ type }) => type === "Available") ?? {};
  if (!clusterID || ASLEEP.includes(reason)) return undefined;
  if (status === "True")
    return { state: "held", event: { reason: "QuorumRegained", message: "The cluster has a quorum again." } };
  return phase === "Failed" ? { state: "lost", event: { reason: "QuorumLost", message } } : undefined;
}

function healthOf({ name, state, reason, message }: MemberStatus): Standing | undefined {
  if (state === "Voter" && !reason)
    return { state: "healthy", event: { reason: "MemberRecovered", message: `${name} is healthy again.` } };
  if (state !== "Unhealthy") return undefined;
  return { state: "unhealthy", event: { reason: "MemberUnhealthy", message: `${name} is not healthy: ${message}.` } };
}

function leaveOf({ lastAction }: MemberStatus): Standing {
  return lastAction?.name === "memberLeave" && lastAction.result === "Failed"
    ? { state: "refused", isFault: true, event: { reason: "MemberLeaveFailed", message: lastAction.message } }
    : { state: "none" };
}

function alarmIn({ alarms = [] }: Status, alarm: string): Standing {
  const message = `etcd has raised ${alarm}, and refuses writes.`;
  return alarms.includes(alarm)
    ? { state: "raised", isFault: true, event: { reason: "AlarmRaised", message } }
    : { state: "none" };
}

function maintenanceStanding({ conditions }: Status): Standing {
  const failure = conditions.find(({ reason }) => reason === "MaintenanceFailed");
  return failure
    ? { state: "failed", isFault: true, event: { reason: "MaintenanceFailed", message: failure.message } }
    : { state: "none" };
}

/** Without a quorum every member is unhealthy and none leads, which the one event of that says. */
function standingsOf(status: Status): Record<string, Standing | undefined> {
  const quorum = quorumIn(status);
  const { leader, members } = status;
  if (quorum?.state !== "held") return { quorum };
  const message = `${leader} is the leader now.`;
  return {
    quorum,
    maintenance: maintenanceStanding(status),
    leader: leader ? { state: leader, event: { reason: "LeaderChanged", message } } : undefined,
    ...Object.fromEntries(["CORRUPT", "NOSPACE"].map((alarm) => [alarm, alarmIn(status, alarm)])),
    ...Object.fromEntries(members.map((member) => [`health/${member.name}`, healthOf(member)])),
    ...Object.fromEntries(members.map((member) => [`leave/${member.name}`, leaveOf(member)])),
  };
}

const trackOf = (state: string): Track => ({ state, changes: 0, toldAt: [] });

/** The trail of an operator that has just started: what the stored status says was told by the one before. */
export function trailOf(status: Status | undefined): Trail {
  const standings = Object.entries(status ? standingsOf(status) : {});
  return Object.fromEntries(standings.flatMap(([about, seen]) => (seen ? [[about, trackOf(seen.state)]] : [])));
}

/** A leader that quorate has moved has its event already. The status of that very pass still shows the old one. */
export const afterHandover = (trail: Trail, to: string): Trail =>
  trail.leader ? { ...trail, leader: { ...trail.leader, expected: to } } : trail;

function advance(last: Track, { state, event }: Standing, now: number): [Track, Standing["event"]] {
  const isSame = state === last.state;
  const changes = last.changes + Number(!isSame);
  const toldAt = last.toldAt.filter((at) => now - at < BURST.ms);
  if (!event || state === last.expected) return [{ state, changes: 0, toldAt }, undefined];
  const expected = isSame ? last.expected : undefined;
  if (changes === 0 || toldAt.length >= BURST.events) return [{ state, changes, toldAt, expected }, undefined];
  const summary = changes > 1 ? ` This has changed ${changes} times since the last event.` : "";
  return [
    { state, changes: 0, toldAt: [...toldAt, now] },
    { ...event, message: event.message + summary },
  ];
}

/** The trail after this status, and the events that are due. */
export function followIncidents(trail: Trail, status: Status, now: number): { trail: Trail; events: ClusterEvent[] } {
  const isPresent = (about: string): boolean =>
    !about.includes("/") || status.members.some(({ name }) => about.endsWith(`/${name}`));
  const next: Trail = Object.fromEntries(Object.entries(trail).filter(([about]) => isPresent(about)));
  const events: ClusterEvent[] = [];
  for (const [about, seen] of Object.entries(standingsOf(status))) {
    if (!seen) continue;
    const [track, event] = advance(trail[about] ?? trackOf(seen.isFault ? "" : seen.state), seen, now);
    next[about] = track;
    if (event) events.push({ ...event, series: about });
  }
  return { trail: next, events };
}
