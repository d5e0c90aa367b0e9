/** Sizes and durations, as messages show them. */

/** Pass `Math.ceil` for a size that must not look smaller than it is. */
export const mebibytes = (bytes: number, round = Math.round): string => `${round(bytes / 2 ** 20)} MiB`;

/** Like `mebibytes`, but in KiB below 1 MiB. */
export const formatSize = (bytes: number): string =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : mebibytes(bytes);

const UNITS_MS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

/** Uses the largest unit that fits at least twice, such as `36 hours`. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNITS_MS).find(([, each]) => ms >= 2 * each) ?? ["second", 1000];
  const count = Math.max(0, Math.floor(ms / size));
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}
