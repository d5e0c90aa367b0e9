import { z } from "zod";
import { linesOf } from "./log.js";

/** What etcd says when it starts on an empty volume and none of its ticket's peers answers. */
export const NO_PEER_ANSWERED = "cannot fetch cluster info from peer urls";

const MAX_WORDS = 500;
const Line = z.object({ level: z.string(), msg: z.string(), error: z.string().optional() });
type Line = z.infer<typeof Line>;

/** How Go and etcd's flag parser end a program, outside the JSON log. */
const PLAIN_END = /^(panic: |fatal error: |flag provided but not defined|invalid (boolean )?value )/;
const DAMAGE =
  /invalid database|checksum error|crc mismatch|wal: |proto: |snap: |tocommit\(\d+\) is out of range|already been bootstrapped/;
const STORAGE_FRAME = /go\.etcd\.io\/bbolt|\/wal\.|etcdserver\.(bootstrap\w*WAL|readWAL)|\(\*bootstrappedWAL\)/;
/** Faults of the surroundings, which leave the data as it was. */
const NOT_DAMAGE =
  /no space left|permission denied|read-only file|cannot allocate|out of memory|too many open|downgrade|schema/i;

const wordsOf = ({ msg, error }: Line): string => (error ? `${msg}: ${error}` : msg);

function endOf(texts: string[], lines: Line[]): string {
  const fatal = lines.find(({ level }) => level === "fatal" || level === "panic");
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
  const words = endOf(texts, linesOf(texts, Line)).slice(0, MAX_WORDS);
  const firstStack = /^goroutine \d+ .*\n((?:.+\n?)+)/m.exec(log)?.[1] ?? "";
  const isPanicInStorage = STORAGE_FRAME.test(firstStack) || (firstStack !== "" && log.includes(".wal.broken"));
  return { words, isDamage: (DAMAGE.test(words) || isPanicInStorage) && !NOT_DAMAGE.test(words) };
}
