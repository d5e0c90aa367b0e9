import { EtcdError, type EtcdErrorKind } from "../etcd/errors.js";
import { KubeError } from "../kube/errors.js";
import { peerURL } from "../model/address.js";
import type { HashCheck, Outcome } from "../model/memory.js";
import type { Step } from "../model/step.js";
import type { Context } from "./context.js";
import {
  createClaim,
  deletePart,
  deletePod,
  growClaim,
  labelPod,
  recordMember,
  restart,
  setTicket,
  startPod,
} from "./members.js";
import { cancelDowngrade, clientOf, compareHashes, idOf, spokesman } from "./membership.js";
import { setFinalizer, storeRevision, writeLedger } from "./records.js";
import { mend } from "./support.js";
import { applyUsers, clearAlarm, compact } from "./maintenance.js";
import { deleteSeedJob, startSeedJob } from "./seeding.js";

function perform(context: Context, step: Exclude<Step, { kind: "CompareHashes" }>): Promise<void> {
  const { cluster } = context.observation;
  switch (step.kind) {
    case "SetFinalizer":
      return setFinalizer(context.api, "EtcdCluster", context.objects.cluster, step.isPresent);
    case "WriteLedger":
      return writeLedger(context, step.ledger);
    case "StoreRevision":
      return storeRevision(context, step.revision);
    case "Mend":
      return mend(context, step.drift);
    case "CreateClaim":
      return createClaim(context, step);
    case "StartSeedJob":
      return startSeedJob(context, step);
    case "DeleteSeedJob":
      return deleteSeedJob(context, step);
    case "RecordMember":
      return recordMember(context, step.member, step);
    case "GrowClaim":
      return growClaim(context, step);
    case "DeleteClaim":
      return deletePart(context, "PersistentVolumeClaim", step.member);
    case "StartPod":
      return startPod(context, step);
    case "SetTicket":
      return setTicket(context, step);
    case "LabelPod":
      return labelPod(context, step);
    case "DeletePod":
      return deletePod(context, step.member, step.next);
    case "Restart":
      return restart(context, step);
    case "AddLearner":
      return spokesman(context).addLearner(peerURL(cluster, step.member.name));
    case "Promote":
      return spokesman(context).promote(idOf(step.member));
    case "UpdatePeerURL":
      return spokesman(context).updatePeerURL(idOf(step.member), peerURL(cluster, step.member.name));
    case "RemoveMember":
      return spokesman(context).remove(idOf(step.member));
    case "MoveLeader":
      return spokesman(context).moveLeader(idOf(step.to));
    case "EnableDowngrade":
      return spokesman(context).downgrade(step.minor);
    case "CancelDowngrade":
      return cancelDowngrade(context);
    case "Compact":
      return compact(context, step);
    case "Defragment":
      return clientOf(context, step.member.name).defragment();
    case "ClearAlarm":
      return clearAlarm(context, step);
    case "ApplyUsers":
      return applyUsers(context);
  }
}

/** These mean that the step was done before. The next pass will see that. */
const ALREADY_DONE: EtcdErrorKind[] = ["PeerURLExists", "MemberNotFound", "NotALearner"];

function outcomeOf(error: unknown): Outcome {
  if (error instanceof EtcdError) {
    return ALREADY_DONE.includes(error.kind)
      ? { kind: "Stale" }
      : { kind: "Refused", by: "etcd", words: error.message };
  }
  if (!(error instanceof KubeError)) throw error;
  const isOvertaken = error.code === 404 || error.code === 409 || error.message.includes("metadata.uid: Invalid value");
  if (isOvertaken) return { kind: "Stale" };
  return {
    kind: "Refused",
    by: "Kubernetes",
    words: error.message,
    isInvalid: error.code === 400 || error.code === 422,
  };
}

/** Carries out one step. A refusal is an outcome, not an error. */
export async function act(context: Context, step: Step): Promise<Outcome> {
  try {
    let hashCheck: HashCheck | undefined;
    if (step.kind === "CompareHashes") hashCheck = await compareHashes(context, step.member);
    else await perform(context, step);
    return { kind: "Done", hashCheck };
  } catch (error) {
    return outcomeOf(error);
  }
}
