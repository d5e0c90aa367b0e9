import { rm } from "node:fs/promises";
import { freeze, processOf } from "../../lab/faults.js";

/** Changes a member's files while its process stands still, then ends it. */
export async function tamper(cluster, member: string, change: (data: string) => Promise<unknown>) {
  const [pid, volume] = [await processOf(cluster.pod(member)), await cluster.volume(member)];
  freeze(pid);
  await change(`${volume}/data`);
  process.kill(pid, "SIGKILL");
}

export const wipe = (cluster, member: string) => tamper(cluster, member, (data) => rm(data, { recursive: true }));
