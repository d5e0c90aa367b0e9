/**
 * A service mesh's proxy starts at the same time as the agent, and the Pod has no network until that proxy is ready.
 */
import { setTimeout as pause } from "node:timers/promises";
import type { Location } from "../api/destination.js";
import { isPermanent } from "./errors.js";
import { openStore } from "./stores/open.js";
import type { Store } from "./stores/store.js";

const MAX_WAIT_MS = 30_000;
const POLL_MS = 500;

/**
 * Opens the store and waits until it responds, even with an error. If it never responds, the task's first call reports
 * why.
 */
export async function reachStore({ destination, key }: Location): Promise<Store> {
  const store = await openStore(destination);
  const end = Date.now() + MAX_WAIT_MS;
  const responds = (): Promise<boolean> => store.read(`${key}.absent`).then(() => true, isPermanent);
  async function poll(): Promise<void> {
    while (!(await responds()) && Date.now() < end) await pause(POLL_MS);
  }
  await Promise.race([poll(), pause(MAX_WAIT_MS, undefined, { ref: false })]);
  return store;
}
