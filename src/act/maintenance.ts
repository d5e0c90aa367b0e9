/** Calls to etcd that leave the membership alone. Each may be sent again. */
import { isEtcdError } from "../etcd/errors.js";
import type { StepOf } from "../model/step.js";
import type { Context } from "./context.js";
import { spokesman } from "./membership.js";
import { writeLedger } from "./records.js";

export async function compact(context: Context, { revision }: StepOf<"Compact">): Promise<void> {
  try {
    await spokesman(context).compact(revision);
  } catch (error) {
    if (!isEtcdError(error, "Compacted")) throw error;
  }
}

/** Each member that raised the alarm has its own, which may have outlived it. */
export async function clearAlarm(context: Context, { alarm }: StepOf<"ClearAlarm">): Promise<void> {
  const raised = context.observation.members.flatMap(({ answer }) => answer?.alarms ?? []);
  const raisers = new Set(raised.filter((each) => each.alarm === alarm).map(({ memberID }) => memberID));
  for (const id of raisers) await spokesman(context).clearAlarm(id, alarm);
}

export async function applyUsers(context: Context): Promise<void> {
  const [{ accounts }, { roll }, { ledger }] = [spokesman(context), context.vault, context.observation];
  if (!roll) {
    await accounts.withdraw();
    return writeLedger(context, { ...ledger, users: undefined });
  }
  const taken = await accounts.apply(roll.accounts, roll.keep);
  await writeLedger(context, { ...ledger, users: { applied: roll.users.digest, taken } });
}
