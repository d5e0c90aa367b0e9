/** Shows each history of a store, and the manifest that restores it. */
import { posix } from "node:path";
import { dump } from "js-yaml";
import { storeURL, type Destination } from "../../api/destination.js";
import { formatDuration } from "../../api/format.js";
import { API_VERSION, KIND } from "../../api/names.js";
import type { StoredHistory, StoreListing } from "../../api/store-listing.js";
import { windowLines } from "../backup-view.js";
import { stripControls } from "../context.js";
import { sizeColumn } from "../screen.js";
import { alignColumns } from "../table.js";
import type { StoreSource } from "./source.js";

/** Of each history, and of the other snapshots. `-o json` has them all. */
const FILES_SHOWN = 5;
const IDENTITY_SECRET = "backup-identity";

/** The store's part of `spec.restore`, without the fields that only a backup has. */
function place({ s3, gcs, azure, volume }: Destination, key: string): object {
  if (volume) return { volume: { claimName: volume.claimName, path: key } };
  const writing = ["prefix", "serverSideEncryption", "kmsKeyID", "storageClass"];
  const fields = Object.entries(s3 ?? gcs ?? azure ?? {}).filter(([field, value]) => value && !writing.includes(field));
  return { [s3 ? "s3" : gcs ? "gcs" : "azure"]: { ...Object.fromEntries(fields), key } };
}

function manifest(source: StoreSource, name: string, spec: { version?: string; restore: object }): object {
  const { serviceAccountName, imagePullSecrets } = source.pod;
  // The restore's Pod gets these from the backup's Pod template.
  const podTemplate = { spec: { serviceAccountName, imagePullSecrets } };
  const backup = (serviceAccountName ?? imagePullSecrets) ? { backup: { podTemplate } } : {};
  return { apiVersion: API_VERSION, kind: KIND, metadata: { name }, spec: { ...spec, ...backup } };
}

const identityFor = (source: StoreSource, key: string): string | undefined =>
  key.endsWith(".age") ? (source.identitySecretName ?? IDENTITY_SECRET) : undefined;

/** The newest state that can be restored. Undefined if the history has no whole snapshot. */
function restoreManifest(source: StoreSource, history: StoredHistory): object | undefined {
  const { folder, clusterID, snapshots, windows, problem } = history;
  const [newest] = snapshots;
  if (!newest) return undefined;
  const end = windows.at(-1)?.recoverableRevision;
  const pointInTime = problem ? { revision: end } : { latest: true };
  const from =
    end === undefined || end < newest.revision
      ? place(source.destination, newest.key)
      : { ...place(source.destination, folder), clusterID, pointInTime };
  const restore = { ...from, identitySecretName: identityFor(source, newest.key) };
  return manifest(source, clusterName(source, folder), { version: newest.version, restore });
}

/** A folder's name can be anything that somebody has written to the store. */
function clusterName(source: StoreSource, folder: string): string {
  const name = posix.basename(folder);
  return source.clusterName ?? (/^[a-z][-a-z0-9]{0,39}$/.test(name) ? name : "restored");
}

/** `create` fails where a cluster of that name exists, and `apply` would replace its spec. */
const command = (object: object, scope: string): string[] => [
  `kubectl create ${scope} -f - <<'END'`,
  dump(object, { skipInvalid: true, flowLevel: 3, lineWidth: -1 }).trimEnd(),
  "END",
];

function table(head: string[], rows: (string | number | undefined)[][]): string[] {
  const more = rows.length > FILES_SHOWN ? [`and ${rows.length - FILES_SHOWN} older ones, which -o json lists`] : [];
  return rows.length > 0 ? [...alignColumns([head, ...rows.slice(0, FILES_SHOWN)]), ...more] : [];
}

function historyLines(source: StoreSource, history: StoredHistory, all: StoredHistory[]): string[] {
  const { folder, clusterID, restoredFrom, lastWritten, snapshots, windows, problem } = history;
  const successor = all.find((other) => other.folder === folder && other.restoredFrom === clusterID);
  const identity = identityFor(source, snapshots[0]?.key ?? "");
  const rows = snapshots.map((each) => [
    ...[posix.basename(each.key), each.time, each.revision, sizeColumn(each.sizeBytes)],
    ...[each.recipients ? "yes" : "no", each.version],
  ]);
  const notes = [
    `It was last written at ${lastWritten}, ${formatDuration(Date.now() - Date.parse(lastWritten))} ago.`,
    restoredFrom && `It was restored or recovered from history ${restoredFrom}.`,
    successor && `History ${successor.clusterID} was restored or recovered from it, and is newer.`,
    ...table(["SNAPSHOT", "TIME", "REVISION", "SIZE", "ENCRYPTED", "VERSION"], rows),
    ...windows.toReversed().flatMap(windowLines),
    problem && `Incomplete: ${problem}.`,
    identity && `It is encrypted. A restore reads its identity from the key "identity" of the Secret ${identity}.`,
  ];
  return [
    `History ${clusterID}, in ${storeURL(source.destination, folder)}`,
    ...notes.flatMap((line) => (line ? `  ${line}` : [])),
  ].map(stripControls);
}

function otherLines(source: StoreSource, { others }: StoreListing, scope: string): string[] {
  const [newest] = others;
  if (!newest) return [];
  const rows = others.map(({ key, time, sizeBytes }) => [
    time,
    sizeColumn(sizeBytes),
    storeURL(source.destination, key),
  ]);
  const restore = { ...place(source.destination, newest.key), identitySecretName: identityFor(source, newest.key) };
  return [
    "Snapshots without a description, such as those of other tools",
    ...table(["TIME", "SIZE", "FILE"], rows).map((line) => `  ${line}`),
    "  To restore the first as a new cluster:",
    ...command(manifest(source, clusterName(source, ""), { restore }), scope),
  ];
}

/** `scope` is the kubectl flags that select the namespace. */
export function describeListing(source: StoreSource, listing: StoreListing, scope: string): [string, object] {
  const url = storeURL(source.destination, source.key);
  const histories = listing.histories.map((history) => ({ ...history, manifest: restoreManifest(source, history) }));
  const blocks = [
    ...histories.map((history) => [
      ...historyLines(source, history, histories),
      ...(history.manifest ? ["  To restore it as a new cluster:", ...command(history.manifest, scope)] : []),
    ]),
    otherLines(source, listing, scope),
  ].filter((lines) => lines.length > 0);
  const closing =
    blocks.length > 0
      ? "Add the rest of the old spec to a manifest, above all storage, auth and backup. The .json file beside a snapshot has it."
      : `${url} has no such backups. A cluster's folder is PREFIX/NAMESPACE/NAME: list a folder above it with --store.`;
  return [
    [...blocks.map((lines) => lines.join("\n")), closing].join("\n\n"),
    { url, histories, others: listing.others },
  ];
}
