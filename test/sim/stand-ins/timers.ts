/** Stands in for `node:timers/promises`. */
export const setTimeout = <T>(ms: number, value: T): Promise<T> =>
  new Promise((resolve) => globalThis.setTimeout(() => resolve(value), ms));
