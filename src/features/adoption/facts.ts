/** What is known about the source, besides its members' probes. */
import type { OriginalRouting } from "../../api/adoption.js";

/** A running Pod of the StatefulSet or the Service, or the address of a Service that has no selector. */
export interface Backend {
  name: string;
  isReady: boolean;
  /** Undefined if it does not respond. A member that requires a login reveals only its member ID. */
  identity?: { memberID: string; clusterID?: string };
}

export interface StatefulSet {
  name: string;
  resourceVersion: string;
  replicas: number;
  /** The ordinal of its first Pod. */
  start: number;
  deletesPVCs: boolean;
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

/** The facts that only the check before an adoption needs. */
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
  /** A message for each object that the spec names and that cannot be read. */
  missing: string[];
  /** Another EtcdCluster of this operator that has the source's cluster ID. */
  takenBy?: string;
  /** Whether every member's client URL is a name in this namespace. Undefined unless etcd lists the members. */
  isInNamespace?: boolean;
  /** An endpoint that is a Service in another namespace. */
  remoteEndpoint?: string;
  /** The ports whose certificate etcd has generated itself. Read only for the check. */
  autoTLS?: ("client" | "peer")[];
  inspection?: Inspection;
  /** Why there is no inspection. */
  failure?: string;
}

/** What a withdrawal depends on, and what it must clean up. */
export interface WithdrawalFacts {
  /** The Secret that the marker names, if it exists. */
  secret?: { hasFinalizer: boolean; isDeleting: boolean };
  /** The Secrets that remain after a withdrawal. They may contain the source's keys and passwords. */
  leftovers: string[];
  /** Whether the namespace is being deleted, and the stored state is gone with it. */
  isNamespaceDeleted: boolean;
}
