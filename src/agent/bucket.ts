import { Agent } from "node:https";
import { rootCertificates } from "node:tls";
import { paginateListObjectsV2, S3, type CompletedPart } from "@aws-sdk/client-s3";
import type { Destination } from "../api/backup.js";
import { LimitError, readAtMost } from "../api/limit.js";
import type { Item, SnapshotStore } from "./snapshot-store.js";

/** S3 takes 10,000 parts, so this allows 78 GiB. */
const PART_BYTES = 8 * 2 ** 20;
/** This is for every reply but a file. A page of a listing has 1,000 keys of at most 1 KiB. */
const REPLY_MIB = 8;
const LIST_FILES = 100_000;
const LIST_PAGES = 1000;

/** Every part is the same buffer, filled again, so memory does not grow with the snapshot. */
async function* partsOf(source: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  const part = Buffer.allocUnsafe(PART_BYTES);
  let filled = 0;
  for await (const chunk of source) {
    for (let taken = 0; taken < chunk.length;) {
      const copied = chunk.copy(part, filled, taken);
      taken += copied;
      filled = (filled + copied) % PART_BYTES;
      if (filled === 0) yield part;
    }
  }
  if (filled > 0) yield part.subarray(0, filled);
}

const folderPrefix = (folder: string): string => (folder ? `${folder}/` : "");

/** Snapshots in S3. Credentials come from the environment, by the SDK's own rules. */
export class Bucket implements SnapshotStore {
  private readonly s3: S3;
  private readonly Bucket: string;

  constructor({ bucket, region, endpoint, forcePathStyle }: NonNullable<Destination["s3"]>, ca?: string) {
    this.Bucket = bucket;
    this.s3 = new S3({
      region,
      endpoint: endpoint ?? undefined,
      forcePathStyle,
      // Many other stores refuse the SDK's newer checksums. The whole file is read back instead.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      streamCollector: (body: AsyncIterable<Buffer>) => readAtMost(body, REPLY_MIB, "the store's reply"),
      requestHandler: {
        connectionTimeout: 10_000,
        socketTimeout: 30_000,
        // The CA of caSecretName may be an intermediate, which OpenSSL by itself would not trust without its root.
        httpsAgent: new Agent({
          keepAlive: true,
          allowPartialTrustChain: true,
          ca: ca ? [ca, ...rootCertificates] : undefined,
        }),
      },
    });
  }

  async write(Key: string, source: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<void> {
    const { s3, Bucket } = this;
    // Some stores would make a missing bucket, and others only say that access is denied.
    const isMissing = await s3.headBucket({ Bucket }).then(
      () => false,
      (error: unknown) => error instanceof Error && error.name === "NotFound",
    );
    if (isMissing) throw new Error(`NoSuchBucket: the bucket ${Bucket} does not exist`);
    const { UploadId } = await s3.createMultipartUpload({ Bucket, Key });
    const upload = { Bucket, Key, UploadId };
    try {
      const Parts: CompletedPart[] = [];
      for await (const Body of partsOf(source)) {
        const PartNumber = Parts.length + 1;
        Parts.push({ PartNumber, ETag: (await s3.uploadPart({ ...upload, PartNumber, Body })).ETag });
      }
      await s3.completeMultipartUpload({ ...upload, MultipartUpload: { Parts } });
    } catch (error) {
      // An upload that is left open is no file, and the next backup sweeps it away.
      await s3.abortMultipartUpload(upload).catch(() => undefined);
      throw error;
    }
  }

  async read(Key: string): Promise<AsyncIterable<Buffer> | undefined> {
    try {
      return (await this.s3.getObject({ Bucket: this.Bucket, Key })).Body as AsyncIterable<Buffer>;
    } catch (error) {
      if (error instanceof Error && error.name === "NoSuchKey") return undefined;
      throw error;
    }
  }

  async list(folder: string): Promise<Item[]> {
    const items: Item[] = [];
    const pages = paginateListObjectsV2({ client: this.s3 }, { Bucket: this.Bucket, Prefix: folderPrefix(folder) });
    let count = 0;
    for await (const { Contents = [] } of pages) {
      if (++count > LIST_PAGES || items.length + Contents.length > LIST_FILES)
        throw new LimitError(
          `the folder "${folder}" has more than the limit of ${LIST_FILES} files or ${LIST_PAGES} pages`,
        );
      for (const { Key = "", Size = 0, LastModified } of Contents)
        items.push({ key: Key, size: Size, modified: Number(LastModified) });
    }
    return items;
  }

  async delete(Key: string): Promise<void> {
    await this.s3.deleteObject({ Bucket: this.Bucket, Key });
  }

  async sweep(folder: string, isOurs: (key: string) => boolean): Promise<void> {
    const { s3, Bucket } = this;
    const { Uploads = [] } = await s3.listMultipartUploads({ Bucket, Prefix: folderPrefix(folder) });
    for (const { Key = "", UploadId } of Uploads)
      if (isOurs(Key)) await s3.abortMultipartUpload({ Bucket, Key, UploadId });
  }
}
