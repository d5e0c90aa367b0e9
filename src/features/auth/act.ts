import { writeStoredState } from "../../cluster/act.js";
import { leaderClient, type Context } from "../../cluster/context.js";
import { userListOf } from "./observe.js";

export async function applyUsers(context: Context): Promise<void> {
  const { accounts } = leaderClient(context);
  const { storedState, spec } = context.observed;
  const list = await userListOf(context);
  if (!list) {
    await accounts.disable();
    return writeStoredState(context, { ...storedState, users: undefined });
  }
  const taken = await accounts.apply(list.accounts, { keep: list.keep, takesOver: spec.auth.takeOver });
  await writeStoredState(context, { ...storedState, users: { applied: list.users.digest, taken } });
}
