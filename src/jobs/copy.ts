/**
 * The Job containers that restore a snapshot and start a temporary etcd on it (the copy), which only their Pod can
 * reach.
 */
import type { V1Container, V1VolumeMount } from "@kubernetes/client-node";
import { COPY_HOST, WORK_FILES, WORK_PATH } from "../api/agent-task.js";
import { PORTS } from "../api/names.js";
import type { Template } from "../api/spec.js";
import { isAtLeast } from "../api/version.js";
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

/** Set `isKept` for data that a member will run on. Other data is discarded, so it need not survive a crash. */
export function copyFlags({
  dataDir,
  work = WORK_PATH,
  isKept = false,
}: {
  dataDir: string;
  work?: string;
  isKept?: boolean;
}): Record<string, string> {
  const url = (port: number): string => `http://${COPY_HOST}:${port}`;
  return {
    "data-dir": dataDir,
    "listen-client-urls": url(PORTS.client),
    "advertise-client-urls": url(PORTS.client),
    "listen-peer-urls": url(PORTS.peer),
    "auth-token": `jwt,priv-key=${work}/${WORK_FILES.tokenKey},sign-method=ES256`,
    "log-level": "warn",
    "quota-backend-bytes": "-1",
    // One revision is replayed as one transaction, however many keys it deletes.
    "max-txn-ops": String(2 ** 30),
    "max-request-bytes": String(2 ** 28),
    ...(!isKept && { "unsafe-no-fsync": "true", "snapshot-count": "1000" }),
  };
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

/**
 * Restores the snapshot in the work volume to a data directory, which is in `scratch` if given and otherwise in the
 * work volume.
 */
export function unpackContainer(
  template: Template,
  name: string,
  work: V1VolumeMount,
  scratch?: V1VolumeMount,
): V1Container {
  const args = ["restore", inWork("snapshot"), `--data-dir=${dataDirPath(scratch ?? work)}`];
  return etcdutlContainer(template, name, args, scratch ? [work, scratch] : [work]);
}
