/** Formats a time as RFC 3339, rounded up to the second. */
export const formatTime = (ms: number): string =>
  new Date(Math.ceil(ms / 1000) * 1000).toISOString().replace(".000", "");
