import { z } from "zod";
import { linesOf } from "./log.js";

/** What etcd says when it starts on an empty volume and none of its ticket's peers answers. */
export const NO_PEER_ANSWERED = "cannot fetch cluster info from peer urls";

/** What etcd says when its files are those of a later minor. */
export const TOO_OLD = /invalid downgrade; server version is lower|version "3\.\d+\.\d+" is not supported/;

const MAX_WORDS = 500;
const Line = z.object({ level: z.string(), msg: z.string(), error: z.string().optional() });
type Line = z.infer<typeof Line>;

/** How Go and etcd's flag parser end a program, outside the JSON log. */
const PLAIN_END = /^(panic: |fatal error: |flag provided but not defined|invalid (boolean )?value )/;
/** How bbolt, Raft and etcd's own packages for its files begin an error. */
const DAMAGE =
  /(^|: )(invalid database|checksum error|(wal|walpb|snap|proto): |tocommit\(\d+\) is out of range|member \w+ has already been bootstrapped)/;
const CRASH = /^(panic|fatal error): /m;
const STORAGE_FRAME = /go\.etcd\.io\/bbolt|\/wal\.|etcdserver\.(bootstrap\w*WAL|readWAL)|\(\*bootstrappedWAL\)/;
/** Faults of the surroundings, which leave the data as it was. */
const NOT_DAMAGE =
  /no space left|permission denied|input\/output error|read-only file|cannot allocate|out of memory|too many open|downgrade|schema/i;

const wordsOf = ({ msg, error }: Line): string => (error ? `${msg}: ${error}` : msg);

const isFatal = ({ level }: Line): boolean => level === "fatal" || level === "panic";

function endOf(texts: string[], lines: Line[]): string {
  const fatal = lines.find(isFatal);
  const plain = texts.find((text) => PLAIN_END.test(text));
  // The fatal line of a failed join says only that it failed; the line before says whom it could not reach, and why.
  const dial = lines.findLast(({ msg }) => msg === "failed to get cluster response");
  if (dial && fatal?.error?.includes(NO_PEER_ANSWERED)) return `${NO_PEER_ANSWERED}: ${dial.error}`;
  if (fatal) return wordsOf(fatal);
  const last = lines.findLast(({ level }) => level !== "info");
  return plain ?? (last ? wordsOf(last) : (texts.at(-1) ?? ""));
}

/** Why etcd ended, in its own words, and whether that proves its log or database damaged. */
export function lastWords(log: string): { words: string; isDamage: boolean } {
  const texts = log.split("\n").filter((text) => text.trim() !== "");
  const lines = linesOf(texts, Line);
  const words = endOf(texts, lines).slice(0, MAX_WORDS);
  // Any other line is only what it happened to log last, and may quote a key or an option.
  if (!lines.some(isFatal) && !CRASH.test(log)) return { words, isDamage: false };
  const firstStack = /^goroutine \d+ .*\n((?:.+\n?)+)/m.exec(log)?.[1] ?? "";
  const isPanicInStorage = STORAGE_FRAME.test(firstStack) || (firstStack !== "" && log.includes(".wal.broken"));
  return { words, isDamage: (DAMAGE.test(words) || isPanicInStorage) && !NOT_DAMAGE.test(words) };
}

const Local = z.object({ "local-member-id": z.string().regex(/^[1-9a-f][0-9a-f]*$/) });

/** On another member's data etcd often ends at once, with the words of damage. Only its log then tells whose it is. */
export function memberIDIn(log: string): string | undefined {
  const texts = log.split("\n").filter((text) => text.includes("local-member-id"));
  return linesOf(texts.slice(-10), Local).at(-1)?.["local-member-id"];
}
