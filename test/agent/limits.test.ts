import { createServer } from "node:http";
import { expect, test } from "@jest/globals";
import { Bucket } from "../../src/agent/bucket.js";
import { descriptionOf } from "../../src/agent/catalog.js";
import { fetchSnapshot } from "../../src/agent/fetch.js";
import { endings, flood, listen } from "../loopback.js";

test("a huge file in the place of a snapshot's description is none, and is not read to its end", async () => {
  let taken = 0;
  async function* read() {
    for (; taken < 150; taken++) yield Buffer.alloc(2 ** 20, " ");
  }
  expect(await descriptionOf({ read: async () => read() } as any, "20300101T000000Z.db")).toBeUndefined();
  expect(taken).toBe(1);
});

async function bucketOf(answer) {
  // With these, the SDK looks for credentials nowhere else.
  const before = process.env;
  process.env = { AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b", AWS_EC2_METADATA_DISABLED: "true" };
  endings.push(() => (process.env = before));
  const endpoint = `http://127.0.0.1:${await listen(createServer(answer))}`;
  return new Bucket({ bucket: "b", region: "r", endpoint, forcePathStyle: true, prefix: "" });
}

test.each([200, 403])("a store's huge reply with status %d is refused", async (code) => {
  const bucket = await bucketOf((_, response) => void flood(response.writeHead(code)));
  await expect(bucket.list("folder")).rejects.toThrow(/^the store's reply is larger than the limit of 8 MiB/);
});

test("a restore from a folder whose listing does not end says so", async () => {
  let pages = 0;
  const bucket = await bucketOf((_, response) => {
    const next = ++pages < 1100 ? `<NextContinuationToken>${pages}</NextContinuationToken>` : "";
    response.end(`<ListBucketResult>${next}</ListBucketResult>`);
  });
  const task: any = { key: "", destination: { s3: { bucket: "b" } } };
  await expect(fetchSnapshot(task, bucket, "")).rejects.toThrow(/limit of 100000 files or 1000 pages/);
});

test("a file in a store is read whole, whatever its size", async () => {
  const bucket = await bucketOf((_, response) => void flood(response));
  let size = 0;
  for await (const chunk of (await bucket.read("large.db")) ?? []) size += chunk.length;
  expect(size).toBe(150 * 2 ** 20);
});
