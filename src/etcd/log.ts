import { z } from "zod";
import { parseJSON } from "../api/json.js";

/** The lines of etcd's JSON log that have that shape. Others, such as a stack trace or a line cut short, are left out. */
const logLinesOf = <Line>(texts: string[], shape: z.ZodType<Line>): Line[] =>
  texts.flatMap((text) => (text.startsWith("{") && parseJSON(text, shape)) || []);

/** What etcd says when it starts on an empty volume and none of its initial peers answers. */
export const NO_PEER_ANSWERED = "cannot fetch cluster info from peer urls";

/** What etcd says when its files are those of a later minor. */
export const TOO_OLD = /invalid downgrade; server version is lower|version "3\.\d+\.\d+" is not supported/;

const MAX_MESSAGE = 500;
const Line = z.object({ level: z.string(), msg: z.string(), error: z.string().optional() });
type Line = z.infer<typeof Line>;

/** How Go and etcd's flag parser end a program, outside the JSON log. */
const PLAIN_END = /^(panic: |fatal error: |flag provided but not defined|invalid (boolean )?value )/;
/** How bbolt, Raft and etcd's own packages for its files begin an error. */
const DAMAGE =
  /(^|: )(invalid database|checksum error|(wal|walpb|snap|proto): |tocommit\(\d+\) is out of range|member \w+ has already been bootstrapped)/;
const CRASH = /^(panic|fatal error): /m;
/** A Pod's status has the last bytes of a log. They can begin within a JSON line, at a key that reads like a crash. */
const REST_OF_A_LINE = /^[^{\n][^\n]*\}(\n|$)/;
const STORAGE_FRAME = /go\.etcd\.io\/bbolt|\/wal\.|etcdserver\.(bootstrap\w*WAL|readWAL)|\(\*bootstrappedWAL\)/;
/** Faults of the environment, which leave the data as it was. */
const NOT_DAMAGE =
  /no space left|permission denied|input\/output error|read-only file|cannot allocate|out of memory|too many open|downgrade|schema/i;

/** etcd's first lines, and the errors and stack frames that only its start has. A log may be cut, or leave out `info`. */
const STARTING =
  /"msg":"(Running: |starting an etcd server|discovery failed|failed to open database)"|tocommit\(\d+\) is out of range|bbolt\.Open\(|\.freepages|etcdserver\.(openBackend|NewServer|bootstrap)|embed\.StartEtcd/;
/** The lines and stack frames of an etcd that had loaded its data. */
const PAST_START = /ready to serve client requests|serving client traffic|\.defrag\b|\.applySnapshot\b/;

/** A crash at work, as in a defragmentation that fills the volume, can look like damage. Only a failed start proves it. */
const hasFailedToStart = (log: string): boolean => STARTING.test(log) && !PAST_START.test(log);

const messageOf = ({ msg, error }: Line): string => (error ? `${msg}: ${error}` : msg);

const isFatal = ({ level }: Line): boolean => level === "fatal" || level === "panic";

function endOf(texts: string[], lines: Line[]): string {
  const fatal = lines.find(isFatal);
  const plain = texts.find((text) => PLAIN_END.test(text));
  // The fatal line of a failed join says only that it failed; the line before says whom it could not reach, and why.
  const dial = lines.findLast(({ msg }) => msg === "failed to get cluster response");
  if (dial && fatal?.error?.includes(NO_PEER_ANSWERED)) return `${NO_PEER_ANSWERED}: ${dial.error}`;
  if (fatal) return messageOf(fatal);
  const last = lines.findLast(({ level }) => level !== "info");
  return plain ?? (last ? messageOf(last) : (texts.at(-1) ?? ""));
}

/** Whether a log holds the end of its process. */
export const hasEnded = (log: string): boolean => CRASH.test(log) || /"level":"(fatal|panic)"/.test(log);

/** Why etcd ended, in its own words, and whether that proves its log or database damaged. */
export function exitReasonIn(tail: string): { message: string; isDamage: boolean } {
  const log = tail.replace(REST_OF_A_LINE, "");
  const texts = log.split("\n").filter((text) => text.trim() !== "");
  const lines = logLinesOf(texts, Line);
  const message = endOf(texts, lines).slice(0, MAX_MESSAGE);
  // Any other line is only what it happened to log last, and may quote a key or an option.
  if (!lines.some(isFatal) && !CRASH.test(log)) return { message, isDamage: false };
  const firstStack = /^goroutine \d+ .*\n((?:.+\n?)+)/m.exec(log)?.[1] ?? "";
  const isPanicInStorage = STORAGE_FRAME.test(firstStack) || (firstStack !== "" && log.includes(".wal.broken"));
  const looksDamaged = (DAMAGE.test(message) || isPanicInStorage) && !NOT_DAMAGE.test(message);
  return { message, isDamage: looksDamaged && hasFailedToStart(log) && !log.includes("no space left on device") };
}

const Local = z.object({ "local-member-id": z.string().regex(/^[1-9a-f][0-9a-f]*$/) });

/** On another member's data etcd often ends at once, with the errors of damage. Only its log then tells whose it is. */
export function memberIDIn(log: string): string | undefined {
  const texts = log.split("\n").filter((text) => text.includes("local-member-id"));
  return logLinesOf(texts.slice(-10), Local).at(-1)?.["local-member-id"];
}

/** A member writes to the streams that its peers opened, and reads from its own. Only its log tells the two apart. */
const WRITER = "stream-writer-type";
const StreamLine = z.object({ msg: z.string(), [WRITER]: z.literal("stream Message"), "remote-peer-id": z.string() });

/** The IDs of the peers that have dialled this member and are still connected, by its own log. */
export function inboundPeersIn(log: string): string[] {
  const texts = log.split("\n").filter((text) => text.includes(WRITER));
  const lastLine = new Map(logLinesOf(texts, StreamLine).map((line) => [line["remote-peer-id"], line.msg]));
  return [...lastLine].filter(([, msg]) => msg.startsWith("established ")).map(([id]) => id);
}
