import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import {
  CoreV1Api,
  KubeConfig,
  makeInformer,
  StorageV1Api,
  type V1PersistentVolume,
  type V1PersistentVolumeClaim,
} from "@kubernetes/client-node";

const PROVISIONER = "quorate.test/folder";

function volumeFor({ metadata, spec }: V1PersistentVolumeClaim, node: string, path: string): V1PersistentVolume {
  const onNode = { key: "kubernetes.io/hostname", operator: "In", values: [node] };
  return {
    metadata: { name: `pvc-${metadata?.uid}` },
    spec: {
      accessModes: spec?.accessModes,
      capacity: spec?.resources?.requests,
      claimRef: { namespace: metadata?.namespace, name: metadata?.name, uid: metadata?.uid },
      local: { path },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
      storageClassName: spec?.storageClassName,
    },
  };
}

/** Offers the classes `local` (the default) and `fast`. A volume is a folder named for its claim's UID. */
export async function startProvisioner(root: string): Promise<void> {
  const config = new KubeConfig();
  config.loadFromDefault();
  const core = config.makeApiClient(CoreV1Api);
  for (const name of ["local", "fast"]) {
    const annotations = { "storageclass.kubernetes.io/is-default-class": String(name === "local") };
    const traits = { provisioner: PROVISIONER, volumeBindingMode: "WaitForFirstConsumer", allowVolumeExpansion: true };
    await config
      .makeApiClient(StorageV1Api)
      .createStorageClass({ body: { metadata: { name, annotations }, ...traits } });
  }
  async function provision(claim: V1PersistentVolumeClaim): Promise<void> {
    const { uid = "", annotations = {} } = claim.metadata ?? {};
    const node = annotations["volume.kubernetes.io/selected-node"];
    if (!node || annotations["volume.kubernetes.io/storage-provisioner"] !== PROVISIONER) return;
    const isNew = await mkdir(join(root, uid), { recursive: true });
    if (isNew) await core.createPersistentVolume({ body: volumeFor(claim, node, join(root, uid)) });
  }
  const claims = makeInformer(config, "/api/v1/persistentvolumeclaims", () =>
    core.listPersistentVolumeClaimForAllNamespaces(),
  );
  const onChange = (claim: V1PersistentVolumeClaim): void => {
    if (claim.status?.phase === "Pending") provision(claim).catch(console.error);
  };
  claims.on("add", onChange);
  claims.on("update", onChange);
  claims.on("error", () => setTimeout(() => void claims.start(), 200));
  await claims.start();
}
