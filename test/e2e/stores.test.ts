import { createHash, randomBytes } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect } from "@jest/globals";
import { isLasting } from "../../src/agent/errors.js";
import { Folder } from "../../src/agent/stores/folder.js";
import { openStore } from "../../src/agent/stores/open.js";
import { list, type Store } from "../../src/agent/stores/store.js";
import { Destination } from "../../src/api/destination.js";
import { S3_LOGIN } from "../../tools/lab/network.js";
import { labSettings } from "../../tools/lab/settings.js";
import { backUp, bucketFor, contentOf } from "./support/backups.js";
import { AZURE_KEY, NO_METADATA_SERVER, startAzurite, startGCS } from "./support/clouds.js";
import { scenario } from "./support/scenario.js";

// With these, no SDK looks for credentials anywhere else.
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: S3_LOGIN.accessKeyId,
  AWS_SECRET_ACCESS_KEY: S3_LOGIN.secretAccessKey,
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
});

const sha256 = (content: Buffer) => createHash("sha256").update(content).digest("hex");

/** What the agent relies on in every store. */
async function expectContract(store: Store) {
  const read = async (key: string) => buffer((await store.read(key))!);
  const names = async (folder: string) => (await list(store, folder)).map(({ key }) => key).sort();
  const [large, odd] = [randomBytes(17 * 2 ** 20 + 1), "a/b c/ü+%2F&?.db.gz"];
  await store.write("a/large.db", [large.subarray(0, 5), large.subarray(5)]);
  await store.write("a/one-part.db", [large.subarray(0, 8 * 2 ** 20)]);
  await store.write("a/empty", []);
  await store.write("ab/beside", [Buffer.from("x")]);
  for (const text of ["first", "second"]) await store.write(odd, [Buffer.from(text)]);
  expect([sha256(await read("a/large.db")), String(await read(odd)), (await read("a/empty")).length]).toEqual([
    sha256(large),
    "second",
    0,
  ]);

  for (const size of [10, 9 * 2 ** 20]) {
    async function* brokenOff() {
      yield large.subarray(0, size);
      throw new Error("connection lost");
    }
    await expect(store.write("a/broken.db", brokenOff())).rejects.toThrow("connection lost");
  }
  expect([Boolean(await store.read("a/broken.db")), await names("nowhere")]).toEqual([false, []]);
  expect(await names("a")).toEqual([odd, "a/empty", "a/large.db", "a/one-part.db"]);
  const item = (await list(store, "")).find(({ key }) => key === "a/large.db");
  expect([item?.size, Math.abs(Date.now() - item!.modified) < 3_600_000]).toEqual([large.length, true]);

  for (const key of [odd, odd, "a/never"]) await store.delete(key);
  expect(await names("a")).toEqual(["a/empty", "a/large.db", "a/one-part.db"]);
}

scenario("Google and Azure keep backups as S3 and a volume do", async (s) => {
  const cluster = await s.handle();
  const [gcs, { azure, token }, { s3 }] = await Promise.all([startGCS(s), startAzurite(s), bucketFor(cluster)]);
  const open = (destination: object, key = AZURE_KEY) =>
    openStore(Destination.parse(destination), { AZURE_STORAGE_KEY: key });
  const folder = join(labSettings().state, s.namespace);
  await mkdir(folder);
  for (const store of [new Folder(folder), await open({ s3 }), await open({ gcs }), await open({ azure })])
    await expectContract(store);
  const refused = [
    open({ s3: { ...s3, bucket: "absent" } }),
    open({ gcs: { ...gcs, bucket: "absent" } }),
    open({ azure: { ...azure, container: "absent" } }),
    open({ azure }, btoa("wrong")),
  ];
  for (const store of refused) expect(await (await store).write("key", [Buffer.from("x")]).catch(isLasting)).toBe(true);

  await cluster.apply({
    replicas: 1,
    backup: { podTemplate: NO_METADATA_SERVER },
  });
  await cluster.putSecret("azure", { AZURE_STORAGE_KEY: `${AZURE_KEY}\n` });
  await cluster.putSecret("signature", { AZURE_STORAGE_SAS_TOKEN: token });
  await cluster.putSecret("google", { "credentials.json": "no JSON" });
  await cluster.ready();
  await cluster.put("kept", "in the cloud");
  const urls = [];
  for (const [name, destination] of Object.entries({ gcs, azure }))
    urls.push((await backUp(cluster, name, { destination: { [name]: { ...destination, prefix: "etcd" } } })).url);
  expect(urls).toEqual([
    expect.stringMatching(/^gs:\/\/backups\/etcd\//),
    expect.stringMatching(/^azure:\/\/lab\/backups\/etcd\//),
  ]);
  const badKey = await backUp(cluster, "bad-key", {
    destination: { gcs: { ...gcs, credentialsSecretName: "google" } },
  });
  expect(badKey.message).toContain("credentials.json of the Secret google is no key of a service account");

  const { backup } = (await cluster.get("EtcdCluster", "demo")).spec;
  const sources = [
    { gcs: { ...gcs, key: "etcd" } },
    { azure: { ...azure, credentialsSecretName: "signature", key: "etcd" } },
  ];
  const copies = await Promise.all(
    sources.map((restore, n) => s.cluster({ replicas: 1, backup, restore }, `copy${n}`)),
  );
  expect(await Promise.all(copies.map(contentOf))).toEqual([{ kept: "in the cloud" }, { kept: "in the cloud" }]);
});
