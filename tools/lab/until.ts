import { setTimeout as pause } from "node:timers/promises";

/** Each node unpacks every image as it starts, which takes minutes on a slow disk or a busy machine. */
export const START_SECONDS = 900;

/**
 * Waits until `look` gives something truthy without throwing, and returns that.
 * The limit only ends a wait that would hang: no test asserts a speed with it. QUORATE_PATIENCE sets it, in seconds.
 */
export async function until<T>(
  what: string,
  look: () => T | Promise<T>,
  { seconds = Number(process.env.QUORATE_PATIENCE ?? 420), everyMs = 250 } = {},
): Promise<NonNullable<Exclude<T, false>>> {
  const end = Date.now() + seconds * 1000;
  for (;;) {
    let cause: unknown;
    try {
      const found = await look();
      if (found) return found as NonNullable<Exclude<T, false>>;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > end) throw new Error(`Gave up after ${seconds} s waiting until ${what}`, { cause });
    await pause(everyMs);
  }
}
