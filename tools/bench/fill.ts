import { randomBytes } from "node:crypto";
import { connect } from "../../test/etcd-client.js";
import type { Side } from "./side.js";

const MIB = 2 ** 20;

/** A large database has long outlived its log. Without the first two, etcd would keep all that `fill` writes in memory. */
export const LARGE_OPTIONS = {
  "snapshot-count": 100,
  "snapshot-catchup-entries": 20,
  "quota-backend-bytes": 4096 * MIB,
};

/** Writes random values of 1 MiB under the prefix. */
export async function fill(side: Side, prefix: string, mebibytes: number) {
  const client = connect(await side.endpoint());
  let next = 0;
  const writer = async () => {
    while (next < mebibytes) await client.put(`${prefix}${next++}`).value(randomBytes(MIB)).exec();
  };
  await Promise.all(Array.from({ length: 4 }, writer)).finally(() => client.close());
}
