/** Calls to etcd. None is sent twice: the next pass reads the member list and goes on from what it shows. */
import { memberSecretName } from "../api/names.js";
import type { MemberClient } from "../etcd/client.js";
import { EtcdError, isEtcdError } from "../etcd/errors.js";
import { readPeerHash } from "../etcd/http.js";
import { named } from "../kube/store.js";
import type { Member } from "../model/member.js";
import type { HashCheck } from "../model/memory.js";
import { credentialsIn } from "../observe/etcd.js";
import { KEYS } from "../resources/secret.js";
import type { Context } from "./context.js";
import { writeLedger } from "./records.js";
import { comparableHashes } from "../etcd/hashes.js";

export function clientOf({ links }: Context, name: string | undefined): MemberClient {
  const client = links.clientOf(name);
  if (!client) throw new EtcdError(`the operator cannot reach ${name ?? "the leader"}`);
  return client;
}

/** The leader, or while that is out of reach a voter that will pass the call on. */
export function spokesman(context: Context): MemberClient {
  const { witness, members } = context.observation;
  return clientOf(context, witness ?? members.find(({ isHealthy, answer }) => isHealthy && answer)?.name);
}

export function idOf({ name, entry }: Member): string {
  if (!entry) throw new Error(`etcd does not list ${name}`);
  return entry.id;
}

export async function compareHashes(context: Context, canary: Member): Promise<HashCheck> {
  const leader = spokesman(context);
  const revisions = context.observation.members.flatMap(
    ({ name, answer, isLeader }) => ((isLeader || name === canary.name) && answer?.revision) || [],
  );
  const revision = Math.min(...revisions);
  const credentials = credentialsIn(named(context.objects.Secret, memberSecretName(canary.name)), KEYS.peer);
  const { endpoint } = clientOf(context, canary.name);
  const hashes = await comparableHashes(revision, [
    (at) => leader.hash(at),
    (at) => readPeerHash(endpoint, at, credentials),
  ]);
  const [theirs, its] = hashes.map(({ hash }) => hash);
  const difference = `at revision ${revision} its key-value hash is ${its}, and the leader's is ${theirs}`;
  return {
    member: canary.name,
    at: context.observation.now,
    difference: its === theirs ? undefined : difference,
  };
}

export async function cancelDowngrade(context: Context): Promise<void> {
  try {
    await spokesman(context).downgrade();
  } catch (error) {
    if (!isEtcdError(error, "NoDowngrade")) throw error;
  }
  await writeLedger(context, { ...context.observation.ledger, downgrade: undefined });
}
