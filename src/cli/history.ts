/** Lists the shipped changes, and says which periods the list covers. */
import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import type { BackupPolicy } from "../api/backup.js";
import { HistoryLine, type HistoryQuery } from "../api/store-query.js";
import { parseDuration } from "../api/quantity.js";
import { UsageError } from "./arguments.js";
import { backupPolicy, stripControls, parseStatus, type Command, type Context } from "./context.js";
import { readIdentity } from "./identity.js";
import { escapeKey, showKey } from "./keys.js";
import { askShipper, findShipper } from "./shipper.js";

/** The text output shows at most this many keys of one revision, such as the deletion of a prefix. */
const KEYS_SHOWN = 5;

type Change = Extract<HistoryLine, { kind: "Change" }>;
type Span = Exclude<HistoryLine, Change>;

async function findIdentity(context: Context, { encryption }: BackupPolicy): Promise<string | undefined> {
  if (context.values.identity) return readFile(context.values.identity, "utf8");
  const reading = readIdentity(context, encryption?.identitySecretName);
  // Earlier changes may be encrypted even if the newest are not.
  if (!encryption?.recipients?.length) return reading.catch(() => undefined);
  const identity = await reading;
  if (!identity)
    throw new Error("The changes are encrypted, and no Secret contains the identity. Name its file with --identity.");
  return identity;
}

const revisions = ({ first, last }: { first: number; last: number }): string =>
  first === last ? `revision ${first}` : `revisions ${first} to ${last}`;

function describeSpan(span: Span, own: string): string {
  const history = `history ${span.clusterID}${span.clusterID === own ? "" : " (before a restore or recovery)"}`;
  switch (span.kind) {
    case "Covered": {
      const { time, revision } = span.until;
      const advice = span.hasEarlier ? " --since looks further back." : "";
      return `Covered: ${history}, from ${span.from} until ${time}${revision ? ` (revision ${revision})` : ""}.${advice}`;
    }
    case "UnknownBefore":
      return `Not known: ${history}${span.time ? `, before ${span.time}` : ""}. This cluster's folder has no such changes.`;
    case "UnknownAfter":
      return `Not known: ${history}, after ${span.time} (revision ${span.revision}). ${span.cause}.`;
    case "Gap":
      return `Not known: ${history}, ${revisions(span)}. The store does not have them.`;
    case "NotShipped":
      return `Not known: ${history}, ${revisions(span)}. Not shipped yet: run this again after the next interval.`;
    case "Late":
      return `Seen late: ${history}, ${revisions(span)}. Each was made between ${span.since} and its listed time.`;
    case "Unreadable":
      return `Not known: ${history}, ${revisions(span)}. Cannot be read: ${span.cause}.`;
  }
}

/** `clusterID` is included only for an earlier history, and `keyBase64` only for a key that is not UTF-8. */
function changeAsJSON({ revision, time, type, keyBase64, clusterID }: Change, own: string): string {
  const bytes = Buffer.from(keyBase64, "base64");
  const key = isUtf8(bytes) ? { key: String(bytes) } : { key: escapeKey(bytes), keyBase64 };
  return JSON.stringify({ revision, time, type, ...key, clusterID: clusterID === own ? undefined : clusterID });
}

export async function* historyText(lines: AsyncIterable<HistoryLine>, own: string): AsyncGenerator<string> {
  const row = (...[revision, time, type, key]: string[]): string =>
    `${revision?.padEnd(15)} ${time?.padEnd(26)} ${type?.padEnd(8)} ${key}`;
  let last = { revision: 0, keys: 0 };
  const seen = { coverage: false, change: false };
  const more = (): string[] =>
    last.keys > KEYS_SHOWN ? [row("", "", "", `and ${last.keys - KEYS_SHOWN} more keys`)] : [];
  for await (const line of lines) {
    const revision = line.kind === "Change" ? line.revision : 0;
    if (revision !== last.revision) {
      yield* more();
      if (last.revision === 0) yield row("REVISION", "TIME", "TYPE", "KEY");
      last = { revision, keys: 0 };
    }
    seen.coverage ||= line.kind === "Covered";
    seen.change ||= line.kind === "Change";
    if (line.kind !== "Change") yield stripControls(describeSpan(line, own));
    else if (++last.keys <= KEYS_SHOWN)
      yield row(String(revision), line.time, line.type, showKey(Buffer.from(line.keyBase64, "base64")));
  }
  yield* more();
  if (seen.coverage && !seen.change) yield "What is covered has no change under that prefix.";
}

export const history: Command = async (context, cluster) => {
  const { name } = cluster.metadata;
  const { prefix = "", since = "1d" } = context.values;
  if (!/^(\d{1,5}[dhms])+$/.test(since))
    throw new UsageError("--since needs a duration in d, h, m and s. Write it like: --since=90m");
  const backup = backupPolicy(cluster);
  if (!backup?.continuous.enabled)
    throw new Error(`${name} ships no changes: spec.backup.continuous.enabled is false.`);
  const { clusterID, lineage } = parseStatus(cluster) ?? {};
  if (!clusterID)
    throw new Error(`${name} ships no changes until its first member runs. See: kubectl quorate status ${name}`);
  const query: HistoryQuery = {
    kind: "History",
    own: { clusterID, lineage },
    prefix,
    sinceMs: parseDuration(since),
    identity: await findIdentity(context, backup),
  };
  const lines = askShipper(context, await findShipper(context, cluster), query, HistoryLine);
  if (!context.isJSON) for await (const line of historyText(lines, clusterID)) console.log(line);
  else
    for await (const line of lines)
      if (line.kind === "Change") console.log(changeAsJSON(line, clusterID));
      else console.error(stripControls(describeSpan(line, clusterID)));
  return 0;
};
