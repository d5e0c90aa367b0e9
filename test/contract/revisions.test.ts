/** What a restore assumes about etcd's database file and about `--bump-revision`. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { readDatabase } from "../../src/agent/bolt.js";
import { installEtcdutl } from "../../tools/lab/install/etcd.js";
import { run } from "../../tools/lab/shell.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { withProcesses, type Process } from "./processes.js";

const BUMP = 3e11;

async function snapshotFrom(member: Process) {
  const path = join(member.folder, "snapshot.db");
  await member.ask((client) => writeFile(path, client.snapshot()));
  return { path, ...(await readDatabase(path)) };
}

/** Puts the value or, without one, deletes the key. Returns the revision. */
async function write(member: Process, key: string, value?: Buffer) {
  const client = connect(member.endpoint);
  const request = value ? client.put(key).value(value) : client.delete().key(key);
  return Number((await request.exec().finally(() => client.close())).header.revision);
}

/** Leaves the last revisions without a key. */
async function deleteAndCompact(member: Process) {
  for (const key of ["x", "y"]) await write(member, key, Buffer.from("x")).then(() => write(member, key));
  await member.ask(async (client) => client.compact((await client.keyspace.header()).revision));
}

test.each(ETCD_MINORS)(
  "etcdutl %s bumps the last revision that has a key, and no compaction undoes a bump",
  (version) =>
    withProcesses(async (processes) => {
      const [source] = await processes.found(version, 1);
      expect((await snapshotFrom(source)).lastKeyRevision).toBe(0);
      let revision = await write(source, "small", Buffer.from("x"));
      expect((await snapshotFrom(source)).lastKeyRevision).toBe(revision);
      for (let n = 0; n < 40; n++) revision = await write(source, `large/${n}`, Buffer.alloc(3000));
      expect((await snapshotFrom(source)).lastKeyRevision).toBe(revision);
      await deleteAndCompact(source);
      const { path, lastKeyRevision, storageVersion } = await snapshotFrom(source);
      expect(storageVersion).toBe(version.startsWith("3.5") ? undefined : version.slice(0, 3));

      const copy = await processes.add();
      const identity = [`--name=${copy.name}`, `--initial-cluster=${copy.name}=${copy.peerURL}`];
      const flags = [`--initial-advertise-peer-urls=${copy.peerURL}`, `--bump-revision=${BUMP}`, "--mark-compacted"];
      await run([
        await installEtcdutl(version),
        "snapshot",
        "restore",
        path,
        `--data-dir=${copy.data}`,
        ...identity,
        ...flags,
      ]);
      await copy.start(version, [copy], "existing");
      expect((await copy.answer((it) => it.isLinearizable)).revision).toBe(lastKeyRevision + BUMP);
      await deleteAndCompact(copy);
      expect((await snapshotFrom(copy)).lastKeyRevision).toBeGreaterThanOrEqual(lastKeyRevision + BUMP);
    })(),
);
