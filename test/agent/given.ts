/** A store on a temporary folder, and members that send what a test says. */
import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { afterEach, beforeEach } from "@jest/globals";
import { fetchSnapshot } from "../../src/agent/fetch.js";
import { save } from "../../src/agent/save.js";
import { Folder } from "../../src/agent/stores/folder.js";
import { list } from "../../src/agent/stores/store.js";
import { Work } from "../../src/agent/work.js";

export function snapshotOf(size = 2048) {
  const body = randomBytes(size);
  body.writeUInt32LE(0xed0cdaed, 16);
  return Buffer.concat([body, createHash("sha256").update(body).digest()]);
}
export const GOOD = snapshotOf();

export const at = {} as { root: string; store: Folder; work: Work };
beforeEach(() => {
  at.root = mkdtempSync(join(tmpdir(), "quorate-snapshots-"));
  at.store = new Folder(join(at.root, "store"));
  at.work = new Work(join(at.root, "work"));
  mkdirSync(at.work.folder);
});
afterEach(() => rmSync(at.root, { recursive: true }));

export const names = async () => (await list(at.store, "")).map(({ key }) => key).sort();
export const stored = (key: string) => readFileSync(join(at.root, "store", key));
export const keyOf = (day: number, folder = "c1") => `${folder}/203001${String(day).padStart(2, "0")}T000000Z.db`;

/** The snapshot of a day is at revision ten times that. */
export function saveOn(day: number, options: any = {}) {
  const { snapshot = () => Readable.from([GOOD]), clusterID = "c1", ending = "", ...more } = options;
  const member: any = {
    list: async () => [],
    status: async () => ({ clusterID, revision: day * 10, version: "3.6.17" }),
    hash: async () => ({ hash: 1, revision: day * 10, compactRevision: -1 }),
    snapshot,
  };
  const time = `2030-01-${String(day).padStart(2, "0")}T00:00:00Z`;
  return save(
    { key: keyOf(day, clusterID) + ending, clusterID, time, host: "m", ...more },
    member,
    at.store,
    at.work,
  ) as Promise<any>;
}

/** The snapshot that a restore would get. */
export async function fetched(more = {}, keys = {}) {
  const task: any = { key: "", destination: { volume: { claimName: "v" } }, version: "3.6.1", ...more };
  await fetchSnapshot(task, at.store, at.work, keys);
  return readFileSync(at.work.snapshot);
}
