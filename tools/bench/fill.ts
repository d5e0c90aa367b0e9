import type { Etcd3 } from "etcd3";
import { connect } from "../../test/etcd-client.js";
import type { Side } from "./side.js";
import { fillTo, VALUES } from "./values.js";

const MIB = 2 ** 20;

/** A large database has long outlived its log. Without the first two, etcd would keep all that `fill` writes in memory. */
export const LARGE_OPTIONS = {
  "snapshot-count": 100,
  "snapshot-catchup-entries": 20,
  "quota-backend-bytes": 4096 * MIB,
};

/** Adds random values until the database has that size, and returns the number of its keys. */
export async function fill(side: Side, mebibytes: number) {
  await use(side, (client) => fillTo(client, mebibytes * MIB, VALUES.random));
  return countKeys(side);
}

export const countKeys = (side: Side, member?: string) =>
  use(side, (client) => client.getAll().prefix("/registry/").count(), member);

/** Deletes about five of eight keys, and compacts them away. */
export const deleteMost = (side: Side) =>
  use(side, async (client) => {
    const { header } = await client.kv.deleteRange({
      key: Buffer.from("/registry/a"),
      range_end: Buffer.from("/registry/n"),
    });
    await client.kv.compact({ revision: header.revision, physical: true });
  });

async function use<T>(side: Side, work: (client: Etcd3) => Promise<T>, member?: string) {
  const client = connect(await side.endpoint(member));
  return work(client).finally(() => client.close());
}
