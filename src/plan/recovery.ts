/** A way back from lost quorum: a new cluster from one member's database. Only a person starts it. */
import type { Ledger } from "../api/ledger.js";
import { ANNOTATIONS, GROUP, LABELS } from "../api/names.js";
import { livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import type { Step } from "../model/step.js";
import { quorumOf } from "../model/view.js";
import { best } from "./ranking.js";
import type { Revision } from "../model/revision.js";
import { minorOf } from "../model/version.js";
import { isEarlier } from "../model/requests.js";
import { outOfServices } from "./labels.js";
import { mustKeepPod } from "./last-copy.js";

/** The kubelets find a quorum of members ready, so the fault may lie between them and us. */
export function isBlind({ members }: Observation): boolean {
  const voters = members.filter(({ isVoter }) => isVoter);
  const isReadyButUnheard = (member: Member): boolean =>
    livePod(member)?.ready === true && member.probe?.kind !== "Answer";
  return !voters.some(({ answer }) => answer) && voters.filter(isReadyButUnheard).length >= quorumOf(voters.length);
}

/** The lowest `n` among the members of the cluster that lost its quorum. Those below are from an earlier incident. */
function firstOrdinalOf({ clusterID, ledger: { recovery }, retired }: Observation): number {
  if (clusterID) return recovery?.below ?? 0;
  const mark = retired.find(({ claim }) => claim)?.claim?.retired;
  const earlier = retired.find(({ claim }) => mark === recovery?.from && claim?.retired && claim.retired !== mark);
  return recovery?.atLeast ?? (earlier?.ordinal ?? -1) + 1;
}

/** While a recovery has not got as far as a new cluster, another of the old members may be tried. */
function survivorsOf(cluster: Observation): Member[] {
  const first = firstOrdinalOf(cluster);
  return (cluster.clusterID ? cluster.members : cluster.retired).filter(
    ({ ordinal = -1, hasStarted, claim, loss }) =>
      ordinal >= first && hasStarted && claim?.phase === "Bound" && !claim.deleting && !claim.foreignData && !loss,
  );
}

function objectionTo(cluster: Observation, name: string): string | undefined {
  if (!cluster.isCopy) {
    if (cluster.hasQuorum) return "the cluster has quorum, and a recovery could only lose writes";
    if (isBlind(cluster)) return "a quorum of Pods is ready, so the operator may only be unable to see it";
    if (cluster.replicas === 0) return "replicas is 0, and the members may well have a quorum when they run";
    const { clusterID, ledger, members } = cluster;
    const isNewObject = (ledger.owner ?? cluster.cluster.uid) !== cluster.cluster.uid;
    if (clusterID && isNewObject && !members.some(({ pod }) => pod))
      return "it came with this EtcdCluster, whose members have not been started yet";
  }
  const names = survivorsOf(cluster).map((member) => member.name);
  return names.includes(name) ? undefined : `the members whose volumes hold data are: ${names.join(", ") || "none"}`;
}

/** The last good one, unless every member has a later minor: etcd may then have raised its files to that. */
function revisionToRecoverOn({ good, ledger, members }: Observation): string | undefined {
  const revisions = members.flatMap(({ revision, hasStarted }) => (hasStarted && revision) || []);
  const isAhead = ({ template }: Revision): boolean =>
    minorOf(template.version) > minorOf(good?.template.version ?? "3.0");
  return (revisions.every(isAhead) ? revisions[0]?.name : undefined) ?? ledger.good;
}

/** The value is a member's name. Anything after a slash only makes it a new value. */
export function recover(
  cluster: Observation,
  value: string,
): { effect: string; change: Partial<Ledger> } | { ignored: string } {
  const [from = ""] = value.split("/");
  const ignored = objectionTo(cluster, from);
  if (ignored) return { ignored };
  return {
    effect: `a new cluster is made from the database of ${from}, and the old volumes are kept`,
    change: {
      ...{
        clusterID: undefined,
        rollout: undefined,
        downgrade: undefined,
        failedJoin: undefined,
        replacing: undefined,
      },
      recovery: { from, below: cluster.nextOrdinal, atLeast: firstOrdinalOf(cluster), wanted: cluster.wanted?.name },
      namespace: cluster.cluster.namespace,
      good: revisionToRecoverOn(cluster),
    },
  };
}

/** The newest claim is marked first, and the survivor stops last. */
export function retirementChores(cluster: Observation): Step[] {
  const [{ retired }, { recovery }] = [cluster, cluster.ledger];
  const isUnmarked = ({ claim }: Member, i: number): boolean =>
    claim?.deleting === false && (i === 0 ? claim.retired !== recovery?.from : !claim.retired);
  const annotations = { [ANNOTATIONS.retired]: recovery?.from ?? "" };
  const running = retired
    .filter(livePod)
    .sort((a, b) => Number(a.name === recovery?.from) - Number(b.name === recovery?.from));
  return [
    ...(recovery ? retired.filter(isUnmarked) : []).map((member): Step => ({
      kind: "RecordMember",
      member,
      annotations,
      labels: { [LABELS.retired]: "true" },
    })),
    ...running.flatMap((member): Step[] =>
      mustKeepPod(cluster, member) ? outOfServices(member) : [{ kind: "DeletePod", member }],
    ),
  ];
}

/** Which survivor has the most data, and what to type. */
export function recoveryOffer(cluster: Observation): string | undefined {
  const survivors = survivorsOf(cluster);
  const chosen = best(survivors, ({ clocks, probe, isVoter }) => [
    probe?.kind === "Answer" || probe?.storedRevision !== undefined,
    clocks.storedRevision ?? 0,
    isVoter,
  ]);
  if (!chosen) return undefined;
  const { name, namespace, requests } = cluster.cluster;
  const { storedRevision } = chosen.clocks;
  const standing =
    storedRevision === undefined
      ? "has a volume with data"
      : `has the most data of those that run (revision ${storedRevision})`;
  const { ledger } = cluster;
  const isSpent = (value: string): boolean =>
    [requests.recover, ledger.acted.recover].includes(value) || isEarlier(ledger, "recover", value);
  let value = chosen.name;
  for (let n = 1; isSpent(value); n++) value = `${chosen.name}/again${n > 1 ? `-${n}` : ""}`;
  const command = `kubectl -n ${namespace} annotate --overwrite etcd ${name} ${GROUP}/recover=${value}`;
  return `${chosen.name} ${standing}. To make a new cluster from it, which can lose the last writes, run: ${command}`;
}
