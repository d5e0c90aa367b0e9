/** No call to etcd is sent twice: the next pass reads the member list, and goes on from what it shows. */
import { clientOf, leaderClient } from "../../cluster/context.js";
import type { Actors } from "../../plan/feature.js";
import type { Member } from "../facts/member.js";
import { storeRevision } from "./dry-run.js";
import { patchPod, restartInPlace } from "./patch-pod.js";
import { createClaim, deleteClaim, deletePod, growClaim, patchPVC, recordMember, restart, startPod } from "./writes.js";

function idOf({ name, etcdMember }: Member): string {
  if (!etcdMember) throw new Error(`etcd does not list ${name}`);
  return etcdMember.id;
}

export const MEMBER_ACTORS = {
  StoreRevision: (context, { revision }) => storeRevision(context, revision),
  CreateClaim: createClaim,
  RecordMember: (context, step) => recordMember(context, step.member, step),
  GrowClaim: growClaim,
  SetAttributesClass: (context, { member, className }) =>
    patchPVC(context, member, { spec: { volumeAttributesClassName: className } }),
  DeleteClaim: deleteClaim,
  StartPod: startPod,
  SetInitialCluster: patchPod,
  LabelPod: patchPod,
  RefreshSecretVolume: patchPod,
  RestartInPlace: restartInPlace,
  DeletePod: deletePod,
  Restart: restart,
  AddLearner: (context, { member }) => leaderClient(context).addLearner(member.address.peerURL),
  Promote: (context, { member }) => leaderClient(context).promote(idOf(member)),
  UpdatePeerURL: (context, { member }) => leaderClient(context).updatePeerURL(idOf(member), member.address.peerURL),
  RemoveMember: (context, { member }) => leaderClient(context).remove(idOf(member)),
  MoveLeader: (context, { to }) => leaderClient(context).moveLeader(idOf(to)),
  Defragment: (context, { member }) => clientOf(context, member.name).defragment(),
  WakeUp(context, { through }) {
    // A call that fails is made up for by the next.
    clientOf(context, through.name)
      .wakeUp()
      .catch(() => undefined);
    return Promise.resolve({ wokenAt: context.observed.now });
  },
} satisfies Partial<Actors>;
