import { writeStoredState } from "../../cluster/act.js";
import { requireClient, leaderClient, type Context } from "../../cluster/context.js";
import { peerCredentials } from "../../cluster/observe/credentials.js";
import { isEtcdError } from "../../etcd/errors.js";
import { comparableHashes } from "../../etcd/hashes.js";
import { readPeerHash } from "../../etcd/http.js";
import type { Member } from "../../member/facts/member.js";
import type { Actors } from "../../plan/feature.js";
import type { CanaryHash } from "./facts.js";

async function compareHashes(context: Context, canary: Member): Promise<CanaryHash> {
  const leader = leaderClient(context);
  const revisions = context.observed.members.flatMap(
    ({ name, answer, isLeader }) => ((isLeader || name === canary.name) && answer?.revision) || [],
  );
  const revision = Math.min(...revisions);
  const credentials = peerCredentials(canary.pod, context.objects.Secret);
  const { endpoint } = requireClient(context, canary.name);
  const hashes = await comparableHashes(revision, [
    (at) => leader.hash(at),
    (at) => readPeerHash(endpoint, at, credentials),
  ]);
  const [theirs, its] = hashes.map(({ hash }) => hash);
  const difference = `at revision ${revision} its key-value hash is ${its}, and the leader's is ${theirs}`;
  return {
    member: canary.name,
    at: context.observed.now,
    difference: its === theirs ? undefined : difference,
  };
}

async function cancelDowngrade(context: Context): Promise<void> {
  try {
    await leaderClient(context).downgrade();
  } catch (error) {
    if (!isEtcdError(error, "NoDowngrade")) throw error;
  }
  await writeStoredState(context, { ...context.observed.storedState, downgrade: undefined });
}

export const ROLLOUT_ACTORS = {
  CompareHashes: async (context, { member }) => ({ canaryHash: await compareHashes(context, member) }),
  EnableDowngrade: (context, { minor }) => leaderClient(context).downgrade(minor),
  CancelDowngrade: cancelDowngrade,
} satisfies Partial<Actors>;
