/**
 * The Jobs that write a snapshot, a point in time of a continuous backup, or a survivor's database to a new member's
 * volume.
 */
import { randomUUID } from "node:crypto";
import type { V1Container, V1VolumeMount } from "@kubernetes/client-node";
import { WORK_PATH, type AgentTask, type AgentTaskOf } from "../../api/agent-task.js";
import { digest } from "../../api/digest.js";
import { ANNOTATIONS, restoreJobName, VOLUMES } from "../../api/names.js";
import type { Fetched } from "../../api/restore.js";
import type { Template } from "../../api/spec.js";
import { keptMetadata, specMetadata } from "../../cluster/objects/metadata.js";
import type { Observation } from "../../cluster/observation.js";
import { pendingRestoreSource } from "../../cluster/restore-source.js";
import { copyFlags, copyContainer, dataDirPath, etcdutlContainer, inWork, unpackContainer } from "../../jobs/copy.js";
import {
  agentContainer,
  RESTORING,
  candidateSizes,
  storeVolumes,
  withPullSecrets,
  WORK,
  type JobOrder,
} from "../../jobs/manifest.js";
import { hasTLS } from "../../member/facts/address.js";
import type { Member } from "../../member/facts/member.js";
import { templateQuota } from "../../revision/quota.js";
import { bumpForSnapshot, bumpForSurvivor } from "./revision.js";

/** How a snapshot is read, in both Jobs. */
export type Reading = Pick<AgentTaskOf<"Fetch">, "skipHashCheck" | "identitySecretName" | "pointInTime">;

/** What a Job does. `image` is the agent's. */
export type Assignment =
  | { kind: "Survivor"; survivor: string }
  | { kind: "Fetch"; task: AgentTaskOf<"Fetch">; image: string }
  | { kind: "Snapshot"; reading: Reading; fetched: Fetched; image: string };

type AssignmentOf<Kind> = Extract<Assignment, { kind: Kind }>;
type Parts = Pick<JobOrder["parts"], "containers" | "volumes">;

/** The member that is restored, and what it will run. */
interface Target {
  observed: Observation;
  member: Member;
  template: Template;
}

const SURVIVOR_PATH = "/survivor";
const DATA = { name: "data", mountPath: VOLUMES.data };
const DATA_DIR = dataDirPath(DATA);
const WORK_MOUNT = { name: DATA.name, subPath: "restore", mountPath: WORK_PATH };
const SCRATCH = { name: "scratch", mountPath: "/scratch" };
/**
 * These containers need no time to stop. An injected sidecar that ignores SIGTERM would keep the next Pod from using
 * the volume.
 */
const GRACE_SECONDS = 2;

/** The containers that run etcdutl. If the file has no checksum, its pages are checked first. */
function restoreContainers(
  { member, template }: Target,
  from: { file: string; mount: V1VolumeMount; hasChecksum: boolean; bump: number },
  name: string,
): V1Container[] {
  const { file, mount, hasChecksum, bump } = from;
  const flags = [
    `--data-dir=${DATA_DIR}`,
    `--name=${member.name}`,
    `--initial-cluster=${member.name}=${member.address.peerURL}`,
    `--initial-advertise-peer-urls=${member.address.peerURL}`,
    `--initial-cluster-token=${randomUUID()}`,
    // These make watchers resynchronise, so that they do not keep keys that the snapshot lacks.
    `--bump-revision=${bump}`,
    "--mark-compacted",
    `--skip-hash-check=${!hasChecksum}`,
  ];
  return [
    ...(hasChecksum ? [] : [etcdutlContainer(template, `${WORK}-check`, ["status", file], [mount])]),
    etcdutlContainer(template, name, ["restore", file, ...flags], [mount, DATA]),
  ];
}

function fromSurvivor(target: Target, claimName: string): Parts {
  const mount = { name: "survivor", mountPath: SURVIVOR_PATH, readOnly: true };
  const file = `${dataDirPath(mount)}/member/snap/db`;
  return {
    containers: restoreContainers(
      target,
      { file, mount, hasChecksum: false, bump: bumpForSurvivor(target.observed) },
      WORK,
    ),
    volumes: [{ name: "survivor", persistentVolumeClaim: { claimName, readOnly: true } }],
  };
}

export const canLogIn = ({ cluster }: Observation, { tokens }: Template): boolean =>
  hasTLS(cluster) || tokens !== undefined;

/** What the restored data must satisfy before it replaces a running cluster. */
function dataRequirements({ observed, member, template }: Target): AgentTaskOf<"Check">["needs"] {
  const quota = templateQuota(observed, template);
  return member.pvc?.restoredBy && { quota: quota < Infinity ? quota : null, canLogIn: canLogIn(observed, template) };
}

function agent({ observed, template }: Target, image: string, name: string, task: AgentTask): V1Container {
  const pod = { ...template.pod, env: observed.spec.backup?.podTemplate?.spec?.env };
  return agentContainer(image, task, pod, { name, work: WORK_MOUNT });
}

/**
 * Decrypted data is written only to the member's volume. Unencrypted data is replayed on the node's disk, which saves
 * space on the volume.
 */
function replayParts(target: Target, { reading, fetched, image }: AssignmentOf<"Snapshot">): Parts {
  const { identitySecretName } = reading;
  const { template } = target;
  const scratch = identitySecretName || fetched.url.endsWith(".age") ? undefined : SCRATCH;
  const flags = copyFlags({ dataDir: dataDirPath(scratch ?? WORK_MOUNT) });
  return {
    containers: [
      unpackContainer(template, `${WORK}-unpack`, WORK_MOUNT, scratch),
      { ...agent(target, image, `${WORK}-leases`, { kind: "KeepLeases" }), restartPolicy: "Always" },
      copyContainer(template, flags, scratch ? [WORK_MOUNT, scratch] : [WORK_MOUNT]),
      agent(target, image, `${WORK}-replay`, { kind: "Replay", identitySecretName }),
    ],
    volumes: scratch && [{ name: scratch.name, emptyDir: {} }],
  };
}

/** The last container empties the work folder. */
function fromSnapshot(target: Target, assignment: AssignmentOf<"Snapshot">): Parts {
  const { reading, fetched, image } = assignment;
  const bump = bumpForSnapshot(target.observed, fetched);
  const replay = reading.pointInTime && replayParts(target, assignment);
  const from = { file: inWork("snapshot"), mount: WORK_MOUNT, hasChecksum: !reading.skipHashCheck, bump };
  const isChecked = Boolean(target.member.pvc?.restoredBy ?? reading.identitySecretName ?? replay);
  // After a replay, etcd has already run on this data, so no trial start is needed.
  const copy = copyContainer(target.template, copyFlags({ dataDir: DATA_DIR, isKept: true }), [WORK_MOUNT, DATA]);
  const check = { kind: "Check", bump, isReplayed: Boolean(replay), needs: dataRequirements(target) } as const;
  return {
    containers: [
      ...(replay?.containers ?? []),
      ...restoreContainers(target, from, RESTORING),
      ...(isChecked && !replay ? [copy] : []),
      agent(target, image, WORK, isChecked ? check : { kind: "Clear" }),
    ],
    volumes: replay?.volumes,
  };
}

function jobParts(target: Target, assignment: Assignment): Parts {
  switch (assignment.kind) {
    case "Survivor":
      return fromSurvivor(target, assignment.survivor);
    case "Fetch":
      return {
        containers: [agent(target, assignment.image, WORK, assignment.task)],
        volumes: storeVolumes(assignment.task),
      };
    case "Snapshot":
      return fromSnapshot(target, assignment);
  }
}

/** The Job's Pod is placed like the member's, because the volume is provisioned where the Job runs. */
function jobPodSettings({ spec }: Observation, { kind }: Assignment, { pod }: Template): Template["pod"] {
  const own = kind === "Survivor" ? undefined : spec.backup?.podTemplate?.spec;
  return withPullSecrets(
    { ...pod, serviceAccountName: own?.serviceAccountName ?? pod.serviceAccountName },
    own?.imagePullSecrets,
  );
}

export function restoreJobOrder(
  observed: Observation,
  member: Member,
  assignment: Assignment,
  template: Template,
): JobOrder {
  const { cluster } = observed;
  const { name, pvc } = member;
  const { containers, volumes = [] } = jobParts({ observed, member, template }, assignment);
  const metadata = keptMetadata(cluster, restoreJobName(name));
  return {
    cluster: cluster.name,
    metadata: {
      ...metadata,
      annotations: {
        ...metadata.annotations,
        [ANNOTATIONS.source]: restoreInputsDigest(observed),
        [ANNOTATIONS.stage]: assignment.kind === "Fetch" ? "Fetch" : "Restore",
      },
      ownerReferences: [{ apiVersion: "v1", kind: "PersistentVolumeClaim", name, uid: pvc?.uid ?? "" }],
    },
    podMetadata: specMetadata(cluster, cluster.spec.backup?.podTemplate?.metadata),
    sizes: candidateSizes(cluster),
    pod: jobPodSettings(observed, assignment, template),
    parts: {
      initContainers: containers.slice(0, -1),
      containers: containers.slice(-1),
      volumes: [{ name: DATA.name, persistentVolumeClaim: { claimName: name } }, ...volumes],
      terminationGracePeriodSeconds: GRACE_SECONDS,
    },
  };
}

/** A digest of a restore's inputs. When it changes, a failed attempt is retried at once. */
export const restoreInputsDigest = (observed: Observation): string =>
  digest([
    ...[pendingRestoreSource(observed) ?? "", observed.update?.name ?? "", observed.spec.backup?.podTemplate ?? ""],
    ...(observed.spec.backup?.resources ? [observed.spec.backup.resources] : []),
  ]);
