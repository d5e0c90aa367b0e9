import { randomBytes } from "node:crypto";
import type { TestCluster } from "./cluster.js";

const MIB = 2 ** 20;

/** Writes values of that size, that often or until etcd is full. */
export const fill = (cluster: TestCluster, keyOf: (n: number) => string, count = Infinity, mebibytes = 1 / 2) =>
  cluster.use(async (client) => {
    for (let n = 0; n < count; n++) {
      const refusal = await client
        .put(keyOf(n))
        .value(randomBytes(MIB * mebibytes))
        .exec()
        .then(
          () => undefined,
          (error) => error,
        );
      if (/space exceeded/.test(refusal?.message)) return;
      if (refusal) throw refusal;
    }
  });

/**
 * Stores that much data in small values. With values of half a MiB, the file is up to a quarter larger than its data,
 * depending on when etcd commits.
 */
export const store = (cluster: TestCluster, prefix: string, mebibytes: number) =>
  cluster.use(async (client) => {
    for (let n = 0; n < mebibytes * 16; n++) await client.put(`${prefix}${n}`).value(randomBytes(MIB / 16));
  });
