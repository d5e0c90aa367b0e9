import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import { readDescription } from "../../src/agent/catalog.js";
import { S3Store } from "../../src/agent/stores/s3.js";
import { list } from "../../src/agent/stores/store.js";
import { endings, flood, listen } from "../loopback.js";

test("a huge file in the place of a snapshot's description is none, and is not read to its end", async () => {
  let taken = 0;
  async function* read() {
    for (; taken < 150; taken++) yield Buffer.alloc(2 ** 20, " ");
  }
  expect(await readDescription({ read: async () => read() } as any, "20300101T000000Z.db")).toBeUndefined();
  expect(taken).toBe(1);
});

async function bucketOf(answer, more = {}) {
  // With these, the SDK looks for credentials nowhere else.
  const before = process.env;
  process.env = { AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b", AWS_EC2_METADATA_DISABLED: "true" };
  endings.push(() => (process.env = before));
  const endpoint = `http://127.0.0.1:${await listen(createServer(answer))}`;
  return new S3Store({ bucket: "b", region: "r", endpoint, forcePathStyle: true, prefix: "", ...more });
}

test.each([200, 403])("a store's huge reply with status %d is refused", async (code) => {
  const bucket = await bucketOf((_, response) => void flood(response.writeHead(code)));
  await expect(list(bucket, "folder")).rejects.toThrow(/^the store's reply is larger than the limit of 8 MiB/);
});

test("a listing goes on past many empty pages, as a versioned bucket sends for its delete markers", async () => {
  let pages = 0;
  const bucket = await bucketOf((_, response) => {
    const content =
      ++pages < 1100
        ? `<NextContinuationToken>${pages}</NextContinuationToken>`
        : "<Contents><Key>20300101T000000Z.db</Key></Contents>";
    response.end(`<ListBucketResult>${content}</ListBucketResult>`);
  });
  expect((await list(bucket, "")).map(({ key }) => key)).toEqual(["20300101T000000Z.db"]);
});

test("a file in a store is read whole, whatever its size", async () => {
  const bucket = await bucketOf((_, response) => void flood(response));
  let size = 0;
  for await (const chunk of (await bucket.read("large.db")) ?? []) size += chunk.length;
  expect(size).toBe(150 * 2 ** 20);
});

/** A bucket with Object Lock, which answers 404 to a deletion of what is not there. It notes the headers of each new file. */
async function strictBucket(settings = {}) {
  const files: Record<string, any> = {};
  const store = await bucketOf(async (request, response) => {
    const { method, headers, url } = request;
    const md5 = createHash("md5")
      .update(await buffer(request))
      .digest("base64");
    if (method === "DELETE") return response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>");
    if (method === "PUT" && headers["content-md5"] !== md5)
      return response.writeHead(400).end("<Error><Code>InvalidRequest</Code></Error>");
    if (method !== "HEAD" && !url.includes("uploadId")) files[url.split(/[/?]/)[2]] = headers;
    response.end(method === "POST" ? "<Result><UploadId>1</UploadId></Result>" : "");
  }, settings);
  return { store, files };
}

test("a bucket with Object Lock takes small and large files, and a second deletion is no error", async () => {
  const { store, files } = await strictBucket();
  await store.write("small.json", [Buffer.from("{}")]);
  await store.write("large.db", [Buffer.alloc(9 * 2 ** 20)]);
  await store.delete("gone.db");
  expect(Object.keys(files)).toEqual(["small.json", "large.db"]);
});

test("every file gets the server-side encryption, and snapshots get the storage class", async () => {
  const { store, files } = await strictBucket({ kmsKeyID: "alias/etcd", storageClass: "STANDARD_IA" });
  const sizes = { "a.json": 2, "a.db.gz.age": 2, "b.db": 9 * 2 ** 20 };
  for (const [key, size] of Object.entries(sizes)) await store.write(key, [Buffer.alloc(size)]);
  const asked = Object.values(files).map((headers) =>
    ["server-side-encryption", "server-side-encryption-aws-kms-key-id", "storage-class"].map(
      (name) => headers[`x-amz-${name}`],
    ),
  );
  expect(asked).toEqual([undefined, "STANDARD_IA", "STANDARD_IA"].map((kind) => ["aws:kms", "alias/etcd", kind]));
});
