/** No API reports etcd's request limits, so they are detected by sending reads that are slightly too large. */
import type { IRangeRequest, IRequestOp, KVClient } from "etcd3";
import { Channel } from "./channel.js";
import type { Endpoint } from "./endpoint.js";
import { EtcdError } from "./errors.js";
import { etcdServices } from "./services.js";

/** etcd lets gRPC receive this much more than `--max-request-bytes`, and applies no other size check to a read. */
const GRPC_OVERHEAD_BYTES = 512 * 1024;

interface Limit {
  flag: string;
  byDefault: number;
  /** A higher setting is not probed, because the request would be too expensive. */
  most: number;
  readAbove: (kv: KVClient, limit: number) => Promise<unknown>;
  refusal: RegExp;
}

const count = (key: Buffer): IRangeRequest => ({ key, serializable: true, count_only: true });

const LIMITS: Limit[] = [
  {
    flag: "max-txn-ops",
    byDefault: 128,
    most: 20_000,
    readAbove: (kv, ops) =>
      kv.txn({ success: Array<IRequestOp>(ops + 1).fill({ request_range: count(Buffer.of(0)) }) }),
    refusal: /too many operations|larger than max/,
  },
  {
    flag: "max-request-bytes",
    byDefault: 1.5 * 2 ** 20,
    most: 16 * 2 ** 20,
    readAbove: (kv, bytes) => kv.range(count(Buffer.alloc(bytes + GRPC_OVERHEAD_BYTES, "x"))),
    refusal: /larger than max|too large/,
  },
];

/** Returns the flags that are higher on this member than the values from `setting`. It changes nothing in etcd. */
export async function higherLimits(
  endpoint: Endpoint,
  setting: (flag: string) => string | undefined,
): Promise<string[]> {
  const channel = new Channel(endpoint);
  const isHigher = async ({ flag, byDefault, most, readAbove, refusal }: Limit): Promise<boolean> => {
    const limit = Number(setting(flag) ?? byDefault);
    if (!Number.isInteger(limit) || limit <= 0 || limit > most) return false;
    try {
      await readAbove(etcdServices(channel).kv, limit);
      return true;
    } catch (error) {
      if (error instanceof EtcdError && refusal.test(error.message)) return false;
      throw error;
    }
  };
  const flags: string[] = [];
  try {
    for (const limit of LIMITS) if (await isHigher(limit)) flags.push(limit.flag);
    return flags;
  } finally {
    channel.close();
  }
}
