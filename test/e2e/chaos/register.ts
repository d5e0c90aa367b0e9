/** Clients that count one register up by compare-and-swap, and what they saw. */
import { setTimeout as pause } from "node:timers/promises";
import type { Endpoint } from "../../../src/etcd/endpoint.js";
import { until } from "../../../tools/lab/until.js";
import { connect } from "../../etcd-client.js";
import { History } from "./history.js";

const CLIENTS = 3;
const KEY = Buffer.from("register");
const within = (ms: number) => ({ deadline: Date.now() + ms });
const put = (key: Buffer, value: string) => ({ request_put: { key, value: Buffer.from(value) } });

export class Register {
  readonly history = new History();
  private isStopped = false;
  private readonly loops: Promise<void>[];

  constructor(private readonly endpoint: Endpoint) {
    this.loops = Array.from({ length: CLIENTS }, (_, n) => this.count(`client-${n}`));
  }

  async wrote(count: number) {
    const goal = this.history.swaps.length + count;
    await until("swaps are acknowledged", () => this.history.swaps.length >= goal);
  }

  async stop() {
    this.isStopped = true;
    await Promise.all(this.loops);
  }

  /** Who set the register to each value, as etcd has it now. */
  async stored() {
    const range = { key: Buffer.from("by/"), range_end: Buffer.from("by0") };
    const { kvs } = await until("the keys can be read", () => {
      const client = connect(this.endpoint);
      return client.kv.range(range, within(20_000)).finally(() => client.close());
    });
    return new Map(kvs.map(({ key, value }) => [Number(key.toString().slice(3)), value.toString()]));
  }

  private async swap(client: ReturnType<typeof connect>, by: string) {
    const least = this.history.highest;
    const { kvs, header } = await client.kv.range({ key: KEY }, within(1500));
    const value = Number(kvs[0]?.value.toString() ?? 0);
    this.history.read(value, least, header.cluster_id);
    const next = String(value + 1);
    const compare = [{ key: KEY, target: "Mod", result: "Equal", mod_revision: kvs[0]?.mod_revision ?? 0 } as const];
    const success = [put(KEY, next), put(Buffer.from(`by/${next}`), by)];
    const { succeeded } = await client.kv.txn({ compare, success }, within(1500));
    if (succeeded) this.history.swapped(value + 1, by);
  }

  private async count(name: string) {
    let client = connect(this.endpoint);
    for (let n = 1; !this.isStopped; n++) {
      const hasFailed = await this.swap(client, `${name}/${n}`).then(
        () => false,
        () => true,
      );
      // A new connection now and then reaches another member, which may be the one that is behind.
      if (hasFailed || n % 20 === 0) {
        client.close();
        client = connect(this.endpoint);
      }
      await pause(200);
    }
    client.close();
  }
}
