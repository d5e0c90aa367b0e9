/** No API tells etcd's limits on requests, so they are found by sending reads that are just too large. */
import { CHANGE_MS, Channel, type MethodName } from "./channel.js";
import type { Endpoint } from "./endpoint.js";
import { EtcdError } from "./errors.js";

/** etcd lets gRPC receive this much more than `--max-request-bytes`, and does not measure a read again. */
const GRPC_OVERHEAD_BYTES = 512 * 1024;

interface Limit {
  flag: string;
  byDefault: number;
  /** A higher setting is not probed, as the request would cost too much. */
  most: number;
  readAbove: (limit: number) => [MethodName, object];
  refusal: RegExp;
}

const count = (key: Buffer): object => ({ key, serializable: true, count_only: true });

const LIMITS: Limit[] = [
  {
    flag: "max-txn-ops",
    byDefault: 128,
    most: 20_000,
    readAbove: (ops) => ["KV/Txn", { success: Array<object>(ops + 1).fill({ request_range: count(Buffer.of(0)) }) }],
    refusal: /too many operations|larger than max/,
  },
  {
    flag: "max-request-bytes",
    byDefault: 1.5 * 2 ** 20,
    most: 16 * 2 ** 20,
    readAbove: (bytes) => ["KV/Range", count(Buffer.alloc(bytes + GRPC_OVERHEAD_BYTES, "x"))],
    refusal: /larger than max|too large/,
  },
];

/** The flags that this member has set higher than `setting` gives them. It changes nothing in etcd. */
export async function higherLimits(
  endpoint: Endpoint,
  setting: (flag: string) => string | undefined,
): Promise<string[]> {
  const channel = new Channel(endpoint);
  const isHigher = async ({ flag, byDefault, most, readAbove, refusal }: Limit): Promise<boolean> => {
    const limit = Number(setting(flag) ?? byDefault);
    if (!Number.isInteger(limit) || limit <= 0 || limit > most) return false;
    try {
      await channel.call(...readAbove(limit), CHANGE_MS);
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
