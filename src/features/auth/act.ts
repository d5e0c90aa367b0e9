import { writeStoredState } from "../../cluster/act.js";
import { leaderClient, type Context } from "../../cluster/context.js";
import type { ClusterEvent } from "../../plan/step.js";
import { describeDisabling, describeUserChanges, type UserDigest } from "./events.js";
import { readUserList, type UserList } from "./observe.js";

async function disable(context: Context): Promise<string> {
  const { storedState } = context.observed;
  const removed = await leaderClient(context).accounts.disable();
  await writeStoredState(context, { ...storedState, users: undefined });
  return describeDisabling(storedState.users?.digests?.map(({ name }) => name) ?? removed);
}

async function enable(context: Context, { accounts, keep, users, digests: wanted }: UserList): Promise<string> {
  const { storedState, spec } = context.observed;
  const scope = { keep, takesOver: spec.auth.takeOver };
  const { taken, managedBefore } = await leaderClient(context).accounts.apply(accounts, scope);
  // Prefer the record to etcd's own list, which already shows the work of an attempt that was interrupted.
  const before: UserDigest[] = storedState.users?.digests ?? managedBefore.map((name) => ({ name }));
  const digests = [
    ...wanted.filter(({ name }) => !taken.includes(name)),
    ...before.filter(({ name }) => keep.includes(name)),
  ];
  await writeStoredState(context, { ...storedState, users: { applied: users.digest, taken, digests } });
  return describeUserChanges(before, digests);
}

export async function applyUsers(context: Context): Promise<{ events: ClusterEvent[] }> {
  const list = await readUserList(context);
  const message = await (list ? enable(context, list) : disable(context));
  return { events: [{ reason: "UsersApplied", message }] };
}
