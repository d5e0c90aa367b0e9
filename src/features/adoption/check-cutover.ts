/**
 * Finds the problems that would make a cutover harmful. They are checked before the adoption begins, and again before
 * each step of the cutover.
 */
import { DEFAULT_VERSION } from "../../api/spec.js";
import { specTemplate } from "../../api/template.js";
import { minorVersion } from "../../api/version.js";
import type { Observation } from "../../cluster/observation.js";
import { apparentCluster } from "../../cluster/rivals.js";
import { activeAdoption } from "../../cluster/source.js";
import { sourceVoters } from "../../member/facts/source-voters.js";
import type { Backend, Service, StatefulSet } from "./facts.js";
import {
  serviceClientPorts,
  isSwitched,
  listedSourceMembers,
  listedRivals,
  nameOrID,
  statefulSetOrdinal,
  sourcePeerURLs,
  sourceQuorumAnswer,
} from "./source-members.js";

type Problems = Generator<string>;

/** Why the Pods behind an object are not proven to be the source's members. A matching name is not proof. */
function backendMismatch(observed: Observation, backends: Backend[], mustRespond: boolean): string | undefined {
  const clusterID = observed.clusterID ?? sourceQuorumAnswer(observed)?.clusterID;
  const memberIDs = [...listedSourceMembers(observed), ...observed.etcdMembers].map(({ id }) => id);
  const isMember = ({ identity }: Backend): boolean =>
    identity?.clusterID ? identity.clusterID === clusterID : memberIDs.includes(identity?.memberID ?? "");
  // Once the adoption has begun, a member of the source may be down, or just removed.
  const isSuspect = ({ identity, isReady }: Backend): boolean =>
    identity?.clusterID !== undefined || (!observed.clusterID && (isReady || identity !== undefined));
  const stranger = backends.find((backend) => !isMember(backend) && isSuspect(backend));
  if (stranger?.identity?.clusterID)
    return `${stranger.name} answers for cluster ${stranger.identity.clusterID}, and the source is cluster ${clusterID}`;
  if (stranger) return `${stranger.name} does not answer as a member of cluster ${clusterID}`;
  return mustRespond && !backends.some(isMember)
    ? `none of its Pods answers as a member of cluster ${clusterID}`
    : undefined;
}

/** The source's members that should respond behind its objects. Before the adoption begins, that is all of them. */
const servingMembers = (observed: Observation): ReturnType<typeof listedSourceMembers> =>
  observed.clusterID
    ? sourceVoters(observed).flatMap(({ isHealthy, etcdMember }) => (isHealthy && etcdMember) || [])
    : listedSourceMembers(observed);

function* statefulSetProblems(observed: Observation, statefulSet: StatefulSet): Problems {
  const { name, deletesPVCs, backends, start, replicas } = statefulSet;
  const others = listedSourceMembers(observed).filter((member) => statefulSetOrdinal(name, member) === undefined);
  const isCuttingOver = activeAdoption(observed)?.stage === "CuttingOver";
  const mustRespond = servingMembers(observed).some(
    (member) => !isCuttingOver || (statefulSetOrdinal(name, member) ?? 0) < start + replicas,
  );
  const mismatch = backendMismatch(observed, backends, mustRespond);
  if (deletesPVCs)
    yield `the StatefulSet ${name} would delete its PVCs: set its persistentVolumeClaimRetentionPolicy.whenScaled to Retain`;
  if (others.length > 0)
    yield `no Pod of the StatefulSet ${name} has the name of ${others.map(nameOrID).join(" or ")}: correct spec.adopt.statefulSetName, or leave it out`;
  else if (mismatch)
    yield `the StatefulSet ${name} is not the source's (${mismatch}): correct spec.adopt.endpoints or spec.adopt.statefulSetName`;
}

/** The Service in a URL's host, which may be `service` or `pod.service`, with or without `.namespace.svc`. */
const serviceFromURL = (url: string): string | undefined =>
  /\/\/([^:]+)/
    .exec(url)?.[1]
    ?.replace(/\.[^.]+\.svc(\..*)?$/, "")
    .split(".", 2)
    .at(-1);

function* serviceProblems(observed: Observation, service: Service): Problems {
  const { name, type, backends } = service;
  const mismatch = backendMismatch(observed, backends, servingMembers(observed).length > 0);
  if (sourcePeerURLs(observed).some((url) => serviceFromURL(url) === name))
    yield `the source's members find each other by the Service ${name}: name one that only clients use in spec.adopt.serviceName`;
  else if (type === "ExternalName" || serviceClientPorts(observed, service).length === 0)
    yield `the Service ${name} has no port that could lead to quorate's members: correct spec.adopt.serviceName`;
  else if (mismatch && !isSwitched(observed, service))
    yield `the Service ${name} is not the source's (${mismatch}): correct spec.adopt.endpoints or spec.adopt.serviceName`;
}

/** The API server fills in the default version, so quorate cannot tell whether anybody asked for it. */
export function* defaultVersionProblem({ desired, spec }: Observation, sourceVersion: string): Problems {
  if (
    desired &&
    specTemplate(spec).version === DEFAULT_VERSION &&
    minorVersion(sourceVersion) !== minorVersion(DEFAULT_VERSION)
  )
    yield `spec.version is the default ${DEFAULT_VERSION}, which would change the source's minor version after the cutover: set spec.version to ${sourceVersion}, and change it once the adoption has ended`;
}

/** A manifest without `version` may have been applied since the check passed. */
function* changedVersionProblem(observed: Observation): Problems {
  const { stage, specVersion, version = "" } = activeAdoption(observed) ?? {};
  if (stage === "Joining" && specVersion) yield* defaultVersionProblem(observed, version);
}

export function cutoverProblems(observed: Observation): string[] {
  const { statefulSet, service, missing = [] } = observed.source ?? {};
  const [rival] = listedRivals(observed).map(apparentCluster);
  return [
    ...missing,
    ...observed.kept.map(
      (pvc) =>
        `the PVC ${pvc} contains data that the source does not have, so the source may have lost its volumes: restore from that PVC, or delete it to continue`,
    ),
    ...(rival ? [`the EtcdCluster ${rival} has a member in the source too: wait until it has left`] : []),
    ...changedVersionProblem(observed),
    ...(statefulSet ? statefulSetProblems(observed, statefulSet) : []),
    ...(service ? serviceProblems(observed, service) : []),
  ];
}
