import { BackupStatus } from "../api/backup.js";
import { ANNOTATIONS } from "../api/names.js";
import { oncePerObject } from "../api/once.js";
import type { KubeObject } from "../kube/kinds.js";
import type { Backup } from "../model/facts.js";

export const backupOf = oncePerObject(
  ({ metadata: { name, annotations, creationTimestamp }, status }: KubeObject): Backup => {
    const [due, missed] = [ANNOTATIONS.due, ANNOTATIONS.missed].map(
      (key) => Date.parse(annotations[key] ?? "") || undefined,
    );
    return {
      name,
      createdAt: Date.parse(creationTimestamp ?? ""),
      status: BackupStatus.safeParse(status).data,
      slot: due === undefined ? undefined : { due, schedule: annotations[ANNOTATIONS.schedule] ?? "", missed },
    };
  },
);

export const oldestFirst = (objects: KubeObject[]): KubeObject[] =>
  objects.toSorted(
    (a, b) => backupOf(a).createdAt - backupOf(b).createdAt || a.metadata.name.localeCompare(b.metadata.name),
  );
