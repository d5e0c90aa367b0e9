import { z } from "zod";
import { parseJSON } from "../api/json.js";

/**
 * Parses the lines of etcd's JSON log that match `shape`. It skips others, such as stack traces and truncated lines.
 */
const parseLogLines = <Line>(texts: string[], shape: z.ZodType<Line>): Line[] =>
  texts.flatMap((text) => (text.startsWith("{") && parseJSON(text, shape)) || []);

/** What etcd logs when it starts on an empty volume and none of its initial peers responds. */
export const NO_PEER_ANSWERED = "cannot fetch cluster info from peer urls";

/** What etcd logs when its data files are from a later minor version. */
export const TOO_OLD = /invalid downgrade; server version is lower|version "3\.\d+\.\d+" is not supported/;

const MAX_MESSAGE = 500;
const Line = z.object({
  level: z.string(),
  msg: z.string(),
  error: z.string().optional(),
  "environment-variable": z.string().optional(),
});
type Line = z.infer<typeof Line>;

/** The messages with which Go and etcd's flag parser exit, outside the JSON log. */
const PLAIN_EXIT = /^(panic: |fatal error: |flag provided but not defined|invalid (boolean )?value )/;
/** The prefixes of errors from bbolt, Raft and etcd's storage packages. */
const DAMAGE =
  /(^|: )(invalid database|checksum error|(wal|walpb|snap|proto): |tocommit\(\d+\) is out of range|member \w+ has already been bootstrapped)/;
const CRASH = /^(panic|fatal error): /m;
/**
 * A Pod's status has only the last bytes of a log. They can start inside a JSON line, at text that looks like a crash.
 */
const REST_OF_A_LINE = /^[^{\n][^\n]*\}(\n|$)/;
const STORAGE_FRAME = /go\.etcd\.io\/bbolt|\/wal\.|etcdserver\.(bootstrap\w*WAL|readWAL)|\(\*bootstrappedWAL\)/;
/** Problems of the environment, which leave the data intact. */
const NOT_DAMAGE =
  /no space left|permission denied|input\/output error|read-only file|cannot allocate|out of memory|too many open|downgrade|schema/i;

/**
 * Lines, errors and stack frames that occur only while etcd starts. A log may be truncated, or omit the `info` level.
 */
const STARTING =
  /"msg":"(Running: |starting an etcd server|discovery failed|failed to open database)"|tocommit\(\d+\) is out of range|bbolt\.Open\(|\.freepages|etcdserver\.(openBackend|NewServer|bootstrap)|embed\.StartEtcd/;
/** The lines and stack frames of an etcd that had loaded its data. */
const PAST_START = /ready to serve client requests|serving client traffic|\.defrag\b|\.applySnapshot\b/;

/**
 * A crash at run time, such as a defragmentation that fills the volume, can look like damage. Only a failed start
 * proves damage.
 */
const hasFailedToStart = (log: string): boolean => STARTING.test(log) && !PAST_START.test(log);

const lineMessage = ({ msg, error }: Line): string => (error ? `${msg}: ${error}` : msg);

const isFatal = ({ level }: Line): boolean => level === "fatal" || level === "panic";

function exitMessage(texts: string[], lines: Line[]): string {
  const fatal = lines.find(isFatal);
  const plain = texts.find((text) => PLAIN_EXIT.test(text));
  // The fatal line of a failed join gives no cause. An earlier line names the unreachable peer and the error.
  const unreachablePeer = lines.findLast(({ msg }) => msg === "failed to get cluster response");
  if (unreachablePeer && fatal?.error?.includes(NO_PEER_ANSWERED))
    return `${NO_PEER_ANSWERED}: ${unreachablePeer.error}`;
  // Only a fatal line has just the variable's name in this field. A warning has its value too.
  if (fatal) return lineMessage({ ...fatal, error: fatal.error ?? fatal["environment-variable"] });
  const last = lines.findLast(({ level }) => level !== "info");
  return plain ?? (last ? lineMessage(last) : (texts.at(-1) ?? ""));
}

/** Whether the log includes the exit of its process. */
export const includesExit = (log: string): boolean => CRASH.test(log) || /"level":"(fatal|panic)"/.test(log);

/** Returns etcd's own message for why it exited, and whether that proves that its WAL or database is damaged. */
export function parseExitReason(tail: string): { message: string; isDamage: boolean } {
  const log = tail.replace(REST_OF_A_LINE, "");
  const texts = log.split("\n").filter((text) => text.trim() !== "");
  const lines = parseLogLines(texts, Line);
  const message = exitMessage(texts, lines).slice(0, MAX_MESSAGE);
  // Without a fatal line, the message is only the last thing that etcd logged, and may quote a key or an option.
  if (!lines.some(isFatal) && !CRASH.test(log)) return { message, isDamage: false };
  const firstStack = /^goroutine \d+ .*\n((?:.+\n?)+)/m.exec(log)?.[1] ?? "";
  const isPanicInStorage = STORAGE_FRAME.test(firstStack) || (firstStack !== "" && log.includes(".wal.broken"));
  const looksDamaged = (DAMAGE.test(message) || isPanicInStorage) && !NOT_DAMAGE.test(message);
  return { message, isDamage: looksDamaged && hasFailedToStart(log) && !log.includes("no space left on device") };
}

const Local = z.object({ "local-member-id": z.string().regex(/^[1-9a-f][0-9a-f]*$/) });

/**
 * On another member's data, etcd often exits at once with errors that look like damage. Only the log then shows whose
 * data it is.
 */
export function parseMemberID(log: string): string | undefined {
  const texts = log.split("\n").filter((text) => text.includes("local-member-id"));
  return parseLogLines(texts.slice(-10), Local).at(-1)?.["local-member-id"];
}

/**
 * A member writes to the streams that its peers opened, and reads from those that it opened. Only its log tells them
 * apart.
 */
const WRITER = "stream-writer-type";
const StreamLine = z.object({ msg: z.string(), [WRITER]: z.literal("stream Message"), "remote-peer-id": z.string() });

/** Returns the IDs of the peers that have connected to this member and are still connected, according to its log. */
export function parseInboundPeers(log: string): string[] {
  const texts = log.split("\n").filter((text) => text.includes(WRITER));
  const lastLine = new Map(parseLogLines(texts, StreamLine).map((line) => [line["remote-peer-id"], line.msg]));
  return [...lastLine].filter(([, msg]) => msg.startsWith("established ")).map(([id]) => id);
}
