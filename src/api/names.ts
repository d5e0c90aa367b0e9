/** Every name that quorate gives to something in Kubernetes. People script against these, so they never change. */
export const GROUP = "etcd.quorate.dev";
export const API_VERSION = `${GROUP}/v1alpha1`;
export const KIND = "EtcdCluster";
export const BACKUP_KIND = "EtcdBackup";
export const RESTORE_KIND = "EtcdRestore";
/** The full names of the resources. A short one can mean another API group's, so commands to paste use these. */
export const CLUSTERS = `etcdclusters.${GROUP}`;
export const BACKUPS = `etcdbackups.${GROUP}`;
export const RESTORES = `etcdrestores.${GROUP}`;
export const FINALIZER = `${GROUP}/delete-data`;

/** Keeps an EtcdCluster until its members have left the cluster that it was adopting. */
export const WITHDRAW_FINALIZER = `${GROUP}/withdraw`;

/** `<cluster>-<service>` must fit the 63 characters of a DNS label. */
export const MAX_CLUSTER_NAME = 40;
export const MAX_SERVICE_NAME = 22;

export const PORTS = { client: 2379, peer: 2380, metrics: 2381 } as const;
export const CONTAINER = "etcd";
/** The volumes of a member's Pod, with the paths at which etcd has them. */
export const VOLUMES = { data: "/var/lib/etcd", tls: "/etc/etcd/tls" } as const;
export const HOSTNAME_LABEL = "kubernetes.io/hostname";
export const ZONE_LABEL = "topology.kubernetes.io/zone";

export const LABELS = {
  cluster: `${GROUP}/cluster`,
  member: `${GROUP}/member`,
  role: `${GROUP}/role`,
  /** On the voters that should get client traffic. */
  serving: `${GROUP}/serving`,
  /** On the claims of a cluster whose quota has followed its volumes from the start. */
  quota: `${GROUP}/quota`,
  user: `${GROUP}/user`,
  scheduled: `${GROUP}/scheduled`,
  /** Beside the annotation, so that a person can select such claims. */
  retired: `${GROUP}/retired`,
  /** On a claim that holds data which is not its member's, once that member has left. quorate never deletes it. */
  kept: `${GROUP}/kept`,
  /** On the Pods of Jobs, in place of `cluster`, which selects members. */
  jobOf: `${GROUP}/job-of`,
  /** On the Pod that ships a cluster's changes, beside `jobOf`. */
  shipperOf: `${GROUP}/shipper-of`,
  managedBy: "app.kubernetes.io/managed-by",
  instance: "app.kubernetes.io/instance",
} as const;
export const MANAGER = "quorate";

export const ANNOTATIONS = {
  memberID: `${GROUP}/member-id`,
  clusterID: `${GROUP}/cluster-id`,
  revision: `${GROUP}/revision`,
  /** On a claim: a copy of the current revision, for when the stored state is lost in mid-rollout. */
  currentRevision: `${GROUP}/good-revision`,
  /** On a bootstrap member's claim that gets its data from a snapshot: `Pending`, then `Done`. */
  restore: `${GROUP}/seed`,
  /** On a claim: the EtcdRestore that made it. */
  restoredBy: `${GROUP}/restored-by`,
  /** On a PVC that gets its data from a store: what has been copied onto it. */
  fetched: `${GROUP}/fetched`,
  /** On a PVC: a copy of the cluster's lineage, for when the stored state is lost. */
  lineage: `${GROUP}/lineage`,
  /** On the Job of a restore: `Fetch` or `Restore`. */
  stage: `${GROUP}/stage`,
  /** On a claim: a copy of the record of an adoption, for when the stored state is lost. */
  adoption: `${GROUP}/adoption`,
  /** On a claim from before a recovery: the member that was recovered from. After a restore, the one that was restored. */
  retired: `${GROUP}/retired`,
  /** On a claim: whose data was found on it in place of its member's. It gets no Pod while it has this. */
  foreignData: `${GROUP}/foreign-data`,
  /** On a PVC: `true` lifts the admission policy that refuses its deletion. quorate sets it just before it deletes one. */
  allowDeletion: `${GROUP}/allow-deletion`,
  /** On a scheduled EtcdBackup: its time, the schedule that gave it, and a time that got none. */
  due: `${GROUP}/due`,
  schedule: `${GROUP}/schedule`,
  missed: `${GROUP}/missed`,
  /** On an EtcdBackup that quorate made outside the schedule: `upgrade/<generation>`, `changes` or `gap/<revision>`. */
  madeFor: `${GROUP}/made-for`,
  /** On a claim: the namespace that its member's address is in. */
  namespace: `${GROUP}/namespace`,
  /** On a claim: whether that address is `http` or `https`. While TLS is being turned on, the members differ in this. */
  scheme: `${GROUP}/scheme`,
  /** On a Pod: what its process was started with, beyond its revision. */
  trusts: `${GROUP}/trusts`,
  quota: `${GROUP}/quota-bytes`,
  capacity: `${GROUP}/volume-bytes`,
  /** On a Pod that restarts when its quota does not fit the size that its volume really has. */
  quotaFrom: `${GROUP}/quota-from`,
  login: `${GROUP}/login`,
  podHash: `${GROUP}/pod-hash`,
  initialCluster: `${GROUP}/initial-cluster`,
  initialClusterState: `${GROUP}/initial-cluster-state`,
  initialClusterToken: `${GROUP}/initial-cluster-token`,
  lockedAt: `${GROUP}/sealed-at`,
  /** Which of an object's labels and annotations came from the spec, so that they can be taken off again. */
  userKeys: `${GROUP}/user-keys`,
  /** On an Event: the request that it answers, as `<annotation>=<value>`. */
  request: `${GROUP}/request`,
  /** A digest of what an owned object was made from. On a Pod, the version of its Secret. */
  source: `${GROUP}/source`,
} as const;

/** The annotations through which a person asks for something, once for each value. */
export const REQUESTS = ["promote", "retry", "replace", "restart", "recover", "cutover"] as const;
export type Requests = Partial<Record<(typeof REQUESTS)[number], string>>;

/** The command with which a person makes a request. Without a value it takes the request back. */
export function requestCommand(
  { namespace, name }: { namespace: string; name: string },
  request: keyof Requests,
  value?: string,
): string {
  const annotation = `${GROUP}/${request}${value === undefined ? "-" : `=${value}`}`;
  return `kubectl -n ${namespace} annotate --overwrite ${CLUSTERS} ${name} ${annotation}`;
}

export const memberName = (cluster: string, n: number): string => `${cluster}-${n}`;
export const clientName = (cluster: string): string => `${cluster}-client`;
export const storedStateName = (cluster: string): string => `${cluster}-state`;
export const caName = (cluster: string): string => `${cluster}-ca`;
export const peerCAName = (cluster: string): string => `${cluster}-peer-ca`;
export const keyringName = (cluster: string): string => `${cluster}-keyring`;
export const userSecretName = (cluster: string, user: string): string => `${cluster}-user-${user}`;
export const restoreJobName = (member: string): string => `${member}-restore`;
export const memberSecretName = (member: string): string => `${member}-tls`;
export const memberOfSecret = (secret: string): string => secret.replace(/-tls$/, "");
export const serviceHost = (service: string, namespace: string): string => `${service}.${namespace}.svc`;

/** The `n` of `<cluster>-<n>`, if the name has that form. */
export function ordinalOf(cluster: string, member: string): number | undefined {
  const rest = member.startsWith(`${cluster}-`) ? member.slice(cluster.length + 1) : "";
  return /^(0|[1-9]\d{0,8})$/.test(rest) ? Number(rest) : undefined;
}
