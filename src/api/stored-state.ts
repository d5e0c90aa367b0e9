import { z } from "zod";
import { Adoption } from "./adoption.js";
import { Lineage } from "./lineage.js";

export const STORED_STATE_KEY = "ledger.json";
export const STORED_STATE_FORMAT = 1;

/** The last join that was rolled back. It is forgotten when a join succeeds, or none is wanted any more. */
const FailedJoin = z.object({
  member: z.string(),
  revision: z.string(),
  attempts: z.int(),
  reason: z.string(),
  words: z.string(),
  at: z.number(),
  /** A digest of the spec and the pull Secrets. When it changes, the back-off ends. */
  inputs: z.string(),
});

const CanaryRecord = z.object({
  member: z.string(),
  podUID: z.string(),
  restarts: z.int(),
  since: z.number(),
  passedAt: z.number().optional(),
});

const RolloutRecord = z.object({
  state: z.enum(["Rolling", "Succeed", "Error"]),
  revision: z.string(),
  from: z.string(),
  to: z.string(),
  failure: z.string().optional(),
  canary: CanaryRecord.optional(),
  /** The canary that a person promoted, and when. */
  approved: z.object({ member: z.string(), at: z.number() }).optional(),
});

/**
 * What neither Kubernetes nor etcd can tell again. It is written before the act, and never decides membership.
 * Times are milliseconds since 1970.
 */
export const StoredState = z.object({
  format: z.literal(STORED_STATE_FORMAT),
  /** The members' addresses hold it, so the data is of no use in another. */
  namespace: z.string(),
  /** Whether every member has TLS. It stays false while TLS is being turned on. */
  tls: z.boolean(),
  clusterID: z.string().optional(),
  /** The UID of the EtcdCluster that last ran this data. No other may delete it. */
  owner: z.string().optional(),
  /** `replicas` of the last spec that passed its checks. */
  replicas: z.int().optional(),
  /** The `n` of the next member's name. */
  next: z.int(),
  /** The last revision that every member ran well. */
  good: z.string().optional(),
  rollout: RolloutRecord.optional(),
  /** The minor version that etcd was told to go back to, until it is there or was told otherwise. */
  downgrade: z.int().optional(),
  failedJoin: FailedJoin.optional(),
  /** The member that a person asked to replace. */
  replacing: z.string().optional(),
  /** Present from just before quorate turns etcd's authentication on, until it has turned it off again. */
  users: z
    .object({
      /** A keyed digest of the users that were last applied. */
      applied: z.string().optional(),
      /** Wanted names that somebody else's users have. */
      taken: z.array(z.string()),
    })
    .optional(),
  /**
   * The last recovery: the member that it took the data of. Members whose `n` is below `below` are retired.
   * An EtcdRestore is a recovery from the very member that it has restored, which is the first that is not retired.
   */
  recovery: z
    .object({
      from: z.string(),
      below: z.int(),
      /** Members whose `n` is below this were retired by an earlier recovery. */
      atLeast: z.int().optional(),
      /** What the spec asked for at that time. */
      wanted: z.string().optional(),
      /** The etcd revision that the survivor was last seen at. */
      revision: z.number().optional(),
    })
    .optional(),
  adoption: Adoption.optional(),
  /** Whether the cluster was bootstrapped from a snapshot. */
  restored: z.boolean().optional(),
  /** Absent if the cluster was never restored, or only by a release that recorded none. */
  lineage: Lineage.optional(),
  /** By how much the cluster's revision can be ahead of the clock that restores go by. */
  revisionOffset: z.number().optional(),
  /** The annotation values already acted on. */
  acted: z.record(z.string(), z.string()),
  /** Digests of the requests that came before those, the oldest first. */
  earlier: z.array(z.string()).optional(),
  /** The last `restart` that was accepted, while `acted` holds an earlier one that came again. */
  restart: z.string().optional(),
});

export type StoredState = z.infer<typeof StoredState>;
export type FailedJoin = z.infer<typeof FailedJoin>;
export type CanaryRecord = z.infer<typeof CanaryRecord>;
export type RolloutRecord = z.infer<typeof RolloutRecord>;
