/**
 * The Job containers that restore a snapshot and start a temporary etcd on it (the copy), which only their Pod can
 * reach.
 */
import type { V1Container, V1VolumeMount } from "@kubernetes/client-node";
import { copyURL, WORK_FILES, WORK_PATH } from "../api/agent-task.js";
import { PORTS } from "../api/names.js";
import type { Template } from "../api/spec.js";
import { isAtLeast } from "../api/version.js";
import type { Endpoint } from "../etcd/endpoint.js";
import { etcdImage } from "../revision/revision.js";
import { restrictedContainerContext } from "../cluster/objects/container.js";
import { COPY } from "./manifest.js";

/** Before 3.5.10, etcdutl cannot bump the revision. A later patch release writes the same files. */
const TOOL_FOR_OLD_VERSIONS = "3.5.37";

export const inWork = (file: keyof typeof WORK_FILES): string => `${WORK_PATH}/${WORK_FILES[file]}`;
export const dataDirPath = ({ mountPath }: V1VolumeMount): string => `${mountPath}/${WORK_FILES.data}`;

function etcdImageContainer(template: Template, name: string, volumeMounts: V1VolumeMount[]): V1Container {
  return {
    name,
    image: etcdImage(template),
    volumeMounts,
    resources: template.resources,
    // A Pod's status has only the last 2 KiB of the log. Go's stack trace would push the cause of a panic out of that.
    env: [{ name: "GOTRACEBACK", value: "none" }],
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: restrictedContainerContext(template.pod),
  };
}

export function etcdutlContainer(
  template: Template,
  name: string,
  args: string[],
  mounts: V1VolumeMount[],
): V1Container {
  const tool = isAtLeast(template.version, "3.5.10")
    ? {}
    : { image: `${template.image.repository}:v${TOOL_FOR_OLD_VERSIONS}` };
  return {
    ...etcdImageContainer(template, name, mounts),
    ...tool,
    command: ["/usr/local/bin/etcdutl", "snapshot"],
    args,
  };
}

interface CopySettings {
  dataDir: string;
  work?: string;
  ports?: Endpoint["ports"];
  /** Set for data that a member will run on. Other data need not survive a crash. */
  isKept?: boolean;
}

export function copyFlags({ dataDir, work = WORK_PATH, ports = PORTS, isKept }: CopySettings): Record<string, string> {
  return {
    "data-dir": dataDir,
    "listen-client-urls": copyURL(ports.client),
    "advertise-client-urls": copyURL(ports.client),
    "listen-peer-urls": copyURL(ports.peer),
    "auth-token": `jwt,priv-key=${work}/${WORK_FILES.tokenKey},sign-method=ES256`,
    "log-level": "warn",
    "quota-backend-bytes": "-1",
    ...(!isKept && { "unsafe-no-fsync": "true" }),
  };
}

/** The flags of a copy that follows the agent as its Raft leader, for a replay. */
export function followerFlags(version: string, settings: CopySettings): Record<string, string> {
  return {
    ...copyFlags(settings),
    // A warning about a slow entry would print all of its keys.
    "log-level": "error",
    // etcd raises a lease's TTL to 1.5 times the election timeout. With this one, every TTL stays as it was.
    "election-timeout": "500",
    // etcd keeps the entries since its last Raft snapshot in memory.
    "snapshot-count": "10000",
    // The agent deletes the files of the write-ahead log. etcd would do that only every 30 s.
    "max-wals": "0",
    [`${isAtLeast(version, "3.6.0") ? "" : "experimental-"}compaction-batch-limit`]: "20000",
  };
}

/**
 * The flags with which etcdutl restores a snapshot for that follower. The agent is the second member, and listens on
 * the metrics port, which the copy does not use. The agent checked the snapshot's checksum when it fetched the file.
 */
export function followerRestoreFlags(ports: Endpoint["ports"] = PORTS): string[] {
  return [
    "--name=copy",
    `--initial-cluster=copy=${copyURL(ports.peer)},agent=${copyURL(ports.metrics)}`,
    `--initial-advertise-peer-urls=${copyURL(ports.peer)}`,
    "--skip-hash-check",
  ];
}

/** The copy is a sidecar, so it runs beside the containers that follow it, and exits with them. */
export function copyContainer(template: Template, flags: Record<string, string>, mounts: V1VolumeMount[]): V1Container {
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  return {
    ...etcdImageContainer(template, COPY, mounts),
    restartPolicy: "Always",
    command: ["/usr/local/bin/etcd"],
    args,
  };
}

/** Restores the snapshot in the work volume to a data directory there. */
export function unpackContainer(template: Template, name: string, work: V1VolumeMount): V1Container {
  return etcdutlContainer(template, name, ["restore", inWork("snapshot"), `--data-dir=${dataDirPath(work)}`], [work]);
}
