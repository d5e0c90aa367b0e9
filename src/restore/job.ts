/** The Job that puts a snapshot, a moment of a continuous backup, or a survivor's database onto a new member's volume. */
import type { V1Container, V1VolumeMount } from "@kubernetes/client-node";
import { randomUUID } from "node:crypto";
import { WORK_PATH, type AgentTask, type AgentTaskOf } from "../api/agent-task.js";
import { ANNOTATIONS, restoreJobName, VOLUMES } from "../api/names.js";
import type { Template } from "../api/spec.js";
import { hasTLS } from "../cluster/address.js";
import type { Member } from "../cluster/member.js";
import { copyFlags, copyOf, etcdutlOf, inWork, unpackOf } from "../cluster/objects/copy.js";
import {
  agentOf,
  RESTORING,
  sizesFor,
  storeVolumes,
  withPullSecrets,
  WORK,
  type JobOrder,
} from "../cluster/objects/job.js";
import { keptMetadata, userMetadataOf } from "../cluster/objects/metadata.js";
import type { Observation } from "../cluster/observation.js";
import { quotaOf } from "../cluster/quota.js";
import { restoreInputsOf } from "../cluster/restore-source.js";

export interface Snapshot {
  task: AgentTaskOf<"Fetch">;
  image: string;
}
export type Origin = { survivor: string } | Snapshot;

/** The member that is restored, and what it will run. */
interface Target {
  observed: Observation;
  member: Member;
  template: Template;
}

const SURVIVOR_PATH = "/survivor";
const DATA = { name: "data", mountPath: VOLUMES.data };
const DATA_DIR = `${VOLUMES.data}/data`;

/** A file without a checksum has its pages checked instead. */
function restoring(
  { observed, member, template }: Target,
  from: { file: string; mount: V1VolumeMount; hasChecksum: boolean },
  name: string,
): V1Container[] {
  const { file, mount, hasChecksum } = from;
  const flags = [
    `--data-dir=${DATA_DIR}`,
    `--name=${member.name}`,
    `--initial-cluster=${member.name}=${member.peerURL}`,
    `--initial-advertise-peer-urls=${member.peerURL}`,
    `--initial-cluster-token=${randomUUID()}`,
    // Watchers are then told to start again, and do not keep what the snapshot no longer has.
    `--bump-revision=${bumpAt(observed.now)}`,
    "--mark-compacted",
    `--skip-hash-check=${!hasChecksum}`,
  ];
  return [
    ...(hasChecksum ? [] : [etcdutlOf(template, `${WORK}-check`, ["status", file], [mount])]),
    etcdutlOf(template, name, ["restore", file, ...flags], [mount, DATA]),
  ];
}

function fromSurvivor(target: Target, claimName: string): Pick<JobOrder["parts"], "containers" | "volumes"> {
  const mount = { name: "survivor", mountPath: SURVIVOR_PATH, readOnly: true };
  return {
    containers: restoring(target, { file: `${SURVIVOR_PATH}/data/member/snap/db`, mount, hasChecksum: false }, WORK),
    volumes: [{ name: "survivor", persistentVolumeClaim: { claimName, readOnly: true } }],
  };
}

/** What the data must be like, before a running cluster is given up for it. */
function needsOf({ observed, member, template }: Target): AgentTaskOf<"Check">["needs"] {
  const quota = quotaOf(observed, template);
  const canLogIn = hasTLS(observed.cluster) || template.tokens !== undefined;
  return member.claim?.restoredBy && { quota: quota < Infinity ? quota : null, canLogIn };
}

function fromSnapshot(target: Target, { task, image }: Snapshot): Pick<JobOrder["parts"], "containers" | "volumes"> {
  const { observed, template } = target;
  const { destination, key, identitySecretName, pointInTime, isChecked } = task;
  // What was encrypted rests nowhere but on the member's volume.
  const work = identitySecretName
    ? { name: DATA.name, subPath: "restore", mountPath: WORK_PATH }
    : { name: "work", mountPath: WORK_PATH };
  const pod = { ...template.pod, env: observed.spec.backup?.podTemplate?.spec?.env };
  const agent = (name: string, each: AgentTask): V1Container => agentOf(image, each, pod, { name, work });
  const replay = (): V1Container[] => [
    unpackOf(template, `${WORK}-unpack`, work),
    { ...agent(`${WORK}-leases`, { kind: "KeepLeases" }), restartPolicy: "Always" },
    copyOf(template, copyFlags({ dataDir: inWork("data") }), [work]),
    agent(`${WORK}-replay`, { kind: "Replay", destination, key, identitySecretName }),
  ];
  // After a replay, etcd has run on that very data already.
  const check = (): V1Container[] => [
    ...(pointInTime ? [] : [copyOf(template, copyFlags({ dataDir: DATA_DIR, isKept: true }), [work, DATA])]),
    agent(WORK, { kind: "Check", bump: pointInTime ? 0 : bumpAt(observed.now), needs: needsOf(target) }),
  ];
  return {
    containers: [
      agent(`${WORK}-fetch`, task),
      ...(pointInTime ? replay() : []),
      ...restoring(
        target,
        { file: inWork("snapshot"), mount: work, hasChecksum: !task.skipHashCheck },
        isChecked ? RESTORING : WORK,
      ),
      ...(isChecked ? check() : []),
    ],
    volumes: [...(identitySecretName ? [] : [{ name: "work", emptyDir: {} }]), ...storeVolumes(task)],
  };
}

/** It is placed as the member will be, since the volume is made where the Job runs. */
function podOf({ spec }: Observation, origin: Origin, { pod }: Template): Template["pod"] {
  const own = "task" in origin ? spec.backup?.podTemplate?.spec : undefined;
  return withPullSecrets(
    { ...pod, serviceAccountName: own?.serviceAccountName ?? pod.serviceAccountName },
    own?.imagePullSecrets,
  );
}

export function restoreJobOf(observed: Observation, member: Member, origin: Origin, template: Template): JobOrder {
  const { cluster } = observed;
  const { name, claim } = member;
  const target = { observed, member, template };
  const { containers, volumes = [] } =
    "survivor" in origin ? fromSurvivor(target, origin.survivor) : fromSnapshot(target, origin);
  const metadata = keptMetadata(cluster, restoreJobName(name));
  return {
    cluster: cluster.name,
    metadata: {
      ...metadata,
      annotations: { ...metadata.annotations, [ANNOTATIONS.source]: restoreInputsOf(observed) },
      ownerReferences: [{ apiVersion: "v1", kind: "PersistentVolumeClaim", name, uid: claim?.uid ?? "" }],
    },
    podMetadata: userMetadataOf(cluster, cluster.spec.backup?.podTemplate?.metadata),
    sizes: sizesFor(cluster),
    pod: podOf(observed, origin, template),
    parts: {
      initContainers: containers.slice(0, -1),
      containers: containers.slice(-1),
      volumes: [{ name: DATA.name, persistentVolumeClaim: { claimName: name } }, ...volumes],
    },
  };
}

const BUMP = { since: Date.parse("2026-01-01T00:00:00Z"), perMs: 10, least: 1e9 };

/**
 * How far a restore raises the revision, so that it is above any that was given out after the snapshot. The amount
 * grows with time, so a second restore of one snapshot also comes out above a first that made under 10,000 writes a second.
 */
export const bumpAt = (now: number): number => Math.max(0, Math.floor(now - BUMP.since)) * BUMP.perMs + BUMP.least;
