/** What is known of the source besides its members' answers. */
import { isDeepStrictEqual } from "node:util";
import type { AdoptionMarker, OriginalRouting } from "../api/adoption.js";
import { ordinalOf, PORTS } from "../api/names.js";
import { servingSelectorOf } from "../cluster/objects/service.js";
import type { Observation } from "../cluster/observation.js";
import { rivalMembers } from "../cluster/rivals.js";
import type { Answer, EtcdMember } from "../etcd/answers.js";

/** A running Pod of the StatefulSet or the Service, or the address of a Service that has no selector. */
export interface Backend {
  name: string;
  isReady: boolean;
  /** Undefined if it does not answer. A member that wants a login tells only its member ID. */
  identity?: { memberID: string; clusterID?: string };
}

export interface StatefulSet {
  name: string;
  resourceVersion: string;
  replicas: number;
  /** The ordinal of its first Pod. */
  start: number;
  deletesClaims: boolean;
  /** The ordinals of the members' Pods that exist and are not being deleted. */
  running: number[];
  backends: Backend[];
}

export interface Service {
  name: string;
  resourceVersion: string;
  type: string;
  selector: Record<string, string>;
  ports: { port: number; targetPort?: number | string }[];
  /** Empty once the Service leads to quorate's members. */
  backends: Backend[];
  original?: OriginalRouting;
}

/** What only the check asks for. */
export interface Inspection {
  /** In bytes. Undefined if a member's metrics cannot be read. */
  quota?: number;
  hasAuth: boolean;
  /** Why quorate could not change the membership. */
  refusal?: string;
  /** The objects whose selectors would match our Pods. */
  selectors: string[];
  peerCAProblem?: string;
  servesV2?: boolean;
  /** Whether it is the storage of the Kubernetes cluster that quorate runs in. */
  storesKubernetes?: boolean;
  /** The flags with which it accepts larger requests than quorate's members would. */
  higherLimits?: string[];
}

export interface SourceFacts {
  statefulSet?: StatefulSet;
  service?: Service;
  /** What the spec names and cannot be read. */
  missing: string[];
  /** Another EtcdCluster of this operator that has the source's cluster ID. */
  takenBy?: string;
  /** Whether every member's client URL is a name in this namespace. Undefined unless etcd lists the members. */
  isInNamespace?: boolean;
  /** An endpoint that is a Service in another namespace. */
  remoteEndpoint?: string;
  /** The ports whose certificate etcd has generated for itself. Only the check asks. */
  autoTLS?: ("client" | "peer")[];
  inspection?: Inspection;
  /** Why there is no inspection. */
  failure?: string;
}

/** What a withdrawal depends on, and what it must clean up. */
export interface WithdrawalFacts {
  /** The Secret that the marker names, if it exists. */
  secret?: { hasFinalizer: boolean; isDeleting: boolean };
  /** The Secrets that a withdrawn adoption has left. They may hold the source's keys and passwords. */
  leftovers: string[];
  /** Whether the namespace is being deleted, and the stored state is gone with it. */
  isNamespaceDeleted: boolean;
}

declare module "../cluster/observation.js" {
  interface Observation {
    source?: SourceFacts;
    withdrawal?: WithdrawalFacts;
  }
}

declare module "../cluster/memory.js" {
  interface Memory {
    serviceTurnedAt?: number;
  }
}

declare module "../cluster/step.js" {
  interface SafeSteps {
    TurnService: { service: Service };
    RestoreService: { service: Service; original: OriginalRouting };
    MarkAdoption: { marker?: AdoptionMarker; hasFinalizer: boolean };
    SetSecretFinalizer: { name: string; isPresent: boolean };
  }
}

/** Whether the cluster has no data, and so may begin an adoption. */
export const isEmpty = ({ clusterID, members, retired, storedState }: Observation): boolean =>
  !clusterID && members.length + retired.length === 0 && !storedState.recovery;

export const answersOf = ({ sourceProbes }: Observation): [url: string, answer: Answer][] =>
  sourceProbes.flatMap(([url, probe]) => (probe.kind === "Answer" ? [[url, probe]] : []));

/** The answer of a member of the source that has just read through a quorum. */
export const quorumAnswerOf = (observed: Observation): Answer | undefined =>
  answersOf(observed).find(([, { isLinearizable }]) => isLinearizable)?.[1];

const allListed = (observed: Observation): EtcdMember[] =>
  observed.clusterID ? observed.etcdMembers : (quorumAnswerOf(observed)?.etcdMembers ?? []);

/** The members that another EtcdCluster has added to the source. */
export const listedRivals = (observed: Observation): EtcdMember[] => rivalMembers(observed, allListed(observed));

/** The source's members, as etcd lists them. */
export function listedOf(observed: Observation): EtcdMember[] {
  if (observed.clusterID) return observed.members.flatMap(({ isSource, etcdMember }) => (isSource && etcdMember) || []);
  const rivals = listedRivals(observed);
  return allListed(observed).filter((member) => !rivals.includes(member));
}

export const nameOf = ({ name, id }: EtcdMember): string => name || id;

export const peerURLsOf = (observed: Observation): string[] => listedOf(observed).flatMap(({ peerURLs }) => peerURLs);

/** A URL that several members advertise is a Service's, and is left out. */
export function memberClientURLs(observed: Observation): string[] {
  const urls = listedOf(observed).flatMap(({ clientURLs = [] }) => clientURLs);
  return urls.filter((url) => /^https?:/.test(url) && urls.indexOf(url) === urls.lastIndexOf(url));
}

/** The ordinal of the Pod that a member runs in, by its name or else by the host of its peer URL. */
export function ordinalIn(statefulSet: string, { name, peerURLs }: EtcdMember): number | undefined {
  const names = [name, ...peerURLs.map((url) => /\/\/([^.:]+)/.exec(url)?.[1] ?? "")];
  return names.map((each) => ordinalOf(statefulSet, each)).find((ordinal) => ordinal !== undefined);
}

/** The ports of the Service that lead to etcd's clients' port. */
export function clientPortsOf(observed: Observation, { ports }: Pick<Service, "ports">): Service["ports"] {
  const urls = [
    ...observed.sourceProbes.map(([url]) => url),
    ...listedOf(observed).flatMap(({ clientURLs = [] }) => clientURLs),
  ];
  const numbers = [PORTS.client, ...urls.map((url) => Number(/:(\d+)\/?$/.exec(url)?.[1]))];
  return ports.filter(
    ({ port, targetPort }) => ports.length === 1 || numbers.some((n) => n === port || n === targetPort),
  );
}

export const isTurned = ({ cluster }: Observation, { selector }: Pick<Service, "selector">): boolean =>
  isDeepStrictEqual(selector, servingSelectorOf(cluster));
