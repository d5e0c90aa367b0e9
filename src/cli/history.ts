/** Lists the shipped changes. They are read in the shipper's Pod, which has the way to the store. */
import { readFile } from "node:fs/promises";
import { z } from "zod";
import { AGENT_COMMAND } from "../api/agent-task.js";
import { HistoryLine, type HistoryQuery } from "../api/history.js";
import { BackupPolicy } from "../api/backup.js";
import { LABELS } from "../api/names.js";
import { parseDuration } from "../api/quantity.js";
import { contentOf } from "../kube/secret.js";
import { UsageError } from "./arguments.js";
import { harmless, type Command, type Context } from "./context.js";

/** Of one revision, such as the deletion of a prefix, the text shows this many keys. */
const KEYS_SHOWN = 5;

const Spec = z.object({ backup: BackupPolicy.optional() });

async function identityFor({ values, kubectl }: Context, { encryption }: BackupPolicy): Promise<string | undefined> {
  if (values.identity) return readFile(values.identity, "utf8");
  if (!encryption?.recipients?.length) return undefined;
  const [secret] = encryption.identitySecretName
    ? await kubectl.list("secrets", `--field-selector=metadata.name=${encryption.identitySecretName}`)
    : [];
  const { identity } = contentOf(secret);
  if (!identity)
    throw new Error("The changes are encrypted, and no Secret holds the identity. Name its file with --identity.");
  return identity;
}

async function* textOf(lines: AsyncIterable<HistoryLine>): AsyncGenerator<string> {
  const row = (...[revision, time, type, key]: string[]): string =>
    `${revision?.padEnd(15)} ${time?.padEnd(26)} ${type?.padEnd(8)} ${key}`;
  let last = { revision: 0, keys: 0 };
  const more = (): string[] =>
    last.keys > KEYS_SHOWN ? [row("", "", "", `and ${last.keys - KEYS_SHOWN} more keys`)] : [];
  for await (const { revision, time, type, key } of lines) {
    if (last.revision === 0) yield row("REVISION", "TIME", "TYPE", "KEY");
    if (revision !== last.revision) {
      yield* more();
      last = { revision, keys: 0 };
    }
    if (++last.keys <= KEYS_SHOWN) yield row(String(revision), time, type, harmless(key));
  }
  yield* last.revision === 0
    ? ["No change under that prefix was shipped in that time. --since looks further back."]
    : more();
}

export const history: Command = async (context, { metadata: { name }, spec }) => {
  const { prefix = "", since = "1d" } = context.values;
  if (!/^(\d{1,5}[dhms])+$/.test(since))
    throw new UsageError("--since needs a duration in d, h, m and s. Write it like: --since=90m");
  const { backup } = Spec.parse(spec);
  if (!backup?.continuous.enabled)
    throw new Error(`${name} ships no changes: spec.backup.continuous.enabled is false.`);
  const pods = await context.kubectl.list(
    "pods",
    `--selector=${LABELS.shipperOf}=${name}`,
    "--field-selector=status.phase=Running",
  );
  const pod = pods.find(({ metadata }) => !metadata.deletionTimestamp)?.metadata.name;
  if (!pod) throw new Error(`The Pod that ships the changes does not run. See: kubectl quorate backups ${name}`);
  const query: HistoryQuery = { prefix, sinceMs: parseDuration(since), identity: await identityFor(context, backup) };
  async function* lines(): AsyncGenerator<HistoryLine> {
    const command = ["exec", "--stdin", "--container=quorate", `pod/${pod}`, "--", ...AGENT_COMMAND, "history"];
    for await (const line of context.kubectl.lines(command, query)) yield HistoryLine.parse(JSON.parse(line));
  }
  if (context.isJSON) for await (const line of lines()) console.log(JSON.stringify(line));
  else for await (const line of textOf(lines())) console.log(line);
  return 0;
};
