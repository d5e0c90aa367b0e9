import { open, readFile, rm } from "node:fs/promises";
import { freeze, processOf } from "../../../tools/lab/faults.js";
import { until } from "../../../tools/lab/until.js";

/** Changes a member's files while its process stands still, then ends it. */
export async function tamper(cluster, member: string, change: (data: string) => Promise<unknown>) {
  const [pid, volume] = [await processOf(cluster.pod(member)), await cluster.volume(member)];
  freeze(pid);
  await change(`${volume}/data`);
  process.kill(pid, "SIGKILL");
}

export const wipe = (cluster, member: string) => tamper(cluster, member, (data) => rm(data, { recursive: true }));

/**
 * Stores "the-original-value" under "marked", for `alter`. Each commit copies the database's last page, and one that
 * was under way would undo the change. So enough follows in the same transaction that the value is never on that page.
 */
export const mark = (cluster) =>
  cluster.use((client) => {
    const padding = Array.from({ length: 8 }, (_, n) => client.put(`padding/${n}`).value("x".repeat(4096)));
    const puts = [client.put("marked").value("the-original-value"), ...padding];
    return client
      .if("marked", "Version", "==", 0)
      .then(...puts)
      .commit();
  });

/** Changes the first letters of the marked value in a running member's database. */
export const alter = (cluster, member: string, letters: string) =>
  overwrite(cluster, member, "the-original-value", letters);

export async function overwrite(cluster, member: string, text: string, letters: string) {
  const path = `${await cluster.volume(member)}/data/member/snap/db`;
  await until("the value is in the file", async () => (await readFile(path, "latin1")).includes(text));
  const thaw = freeze(await processOf(cluster.pod(member)));
  const [content, file] = [await readFile(path, "latin1"), await open(path, "r+")];
  for (const { index } of content.matchAll(new RegExp(text, "g"))) await file.write(letters, index);
  await file.close();
  await thaw();
}

/** Lifts the admission policy that protects these members' PVCs. */
export const allowDeletion = (cluster, ...members: string[]) =>
  cluster.kubectl(["annotate", "--overwrite", "pvc", ...members, "etcd.quorate.dev/allow-deletion=true"]);
