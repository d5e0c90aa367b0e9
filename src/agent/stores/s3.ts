import { createHash } from "node:crypto";
import { Agent } from "node:https";
import { rootCertificates } from "node:tls";
import {
  paginateListObjectsV2,
  S3,
  type CompletedPart,
  type PutObjectRequest,
  type StorageClass,
  type UploadPartRequest,
} from "@aws-sdk/client-s3";
import { ProxyAgent } from "proxy-agent";
import type { Destination } from "../../api/destination.js";
import { readAtMost } from "../../api/limit.js";
import { PermanentError, httpStatusCode } from "../errors.js";
import { parseCertificates } from "./credentials.js";
import { PART_BYTES, sendParts } from "./parts.js";
import { folderPrefix, type Chunks, type Item, type Store } from "./store.js";

/** The limit for every reply except a file's content. A page of a listing has 1,000 keys of at most 1 KiB each. */
const REPLY_MIB = 8;

type Settings = NonNullable<Destination["s3"]>;
type Target = Pick<PutObjectRequest, "Bucket" | "Key" | "ServerSideEncryption" | "SSEKMSKeyId" | "StorageClass">;
type Upload = Pick<UploadPartRequest, "Bucket" | "Key" | "UploadId">;

/** A bucket with Object Lock rejects uploads without a checksum, and MD5 is the one that every store supports. */
const withMD5 = (Body: Buffer): { Body: Buffer; ContentMD5: string } => ({
  Body,
  ContentMD5: createHash("md5").update(Body).digest("base64"),
});

/** Credentials come from the environment, by the SDK's own rules. */
export class S3Store implements Store {
  private readonly s3: S3;
  private readonly Bucket: string;
  private isFound = false;

  constructor(
    private readonly settings: Settings,
    ca?: string,
  ) {
    const { bucket, region, endpoint, forcePathStyle, caSecretName } = settings;
    const trusted = ca === undefined ? undefined : [...parseCertificates(ca, caSecretName ?? ""), ...rootCertificates];
    // The CA of caSecretName may be an intermediate, which OpenSSL by itself would not trust without its root.
    const tls = { keepAlive: true, allowPartialTrustChain: true, ca: trusted };
    const agent = new ProxyAgent({ ...tls, httpsAgent: new Agent(tls) });
    this.Bucket = bucket;
    this.s3 = new S3({
      region,
      endpoint: endpoint ?? undefined,
      forcePathStyle,
      // Many other stores refuse the SDK's newer checksums.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      // With `Expect: 100-continue`, the SDK would use its own agent, and bypass the proxy.
      expectContinueHeader: false,
      streamCollector: (body: Chunks) => readAtMost(body, REPLY_MIB, "the store's reply"),
      requestHandler: { connectionTimeout: 10_000, socketTimeout: 30_000, httpAgent: agent, httpsAgent: agent },
    });
  }

  /** A file that is smaller than one part takes a single request. */
  async write(Key: string, source: Chunks | Iterable<Buffer>): Promise<void> {
    await this.findBucket();
    const { s3, Bucket } = this;
    const target = this.uploadTarget(Key);
    let upload: Upload | undefined;
    async function send(part: Buffer, PartNumber: number): Promise<CompletedPart> {
      if (!upload && part.length < PART_BYTES)
        return { ETag: (await s3.putObject({ ...target, ...withMD5(part) })).ETag };
      upload ??= { Bucket, Key, UploadId: (await s3.createMultipartUpload(target)).UploadId };
      return { PartNumber, ETag: (await s3.uploadPart({ ...upload, PartNumber, ...withMD5(part) })).ETag };
    }
    try {
      const Parts = await sendParts(source, send);
      if (upload) await s3.completeMultipartUpload({ ...upload, MultipartUpload: { Parts } });
      else if (Parts.length === 0) await send(Buffer.of(), 1);
    } catch (error) {
      // An unfinished upload is not visible as a file, and the next backup aborts it.
      if (upload) await s3.abortMultipartUpload(upload).catch(() => undefined);
      throw error;
    }
  }

  async read(Key: string): Promise<Chunks | undefined> {
    try {
      return (await this.s3.getObject({ Bucket: this.Bucket, Key })).Body as Chunks;
    } catch (error) {
      if (error instanceof Error && error.name === "NoSuchKey") return undefined;
      throw error;
    }
  }

  async *pages(folder: string): AsyncGenerator<Item[]> {
    const pages = paginateListObjectsV2({ client: this.s3 }, { Bucket: this.Bucket, Prefix: folderPrefix(folder) });
    for await (const { Contents = [] } of pages)
      yield Contents.map(({ Key = "", Size = 0, LastModified }) => ({
        key: Key,
        size: Size,
        modified: Number(LastModified),
      }));
  }

  async delete(Key: string): Promise<void> {
    await this.s3.deleteObject({ Bucket: this.Bucket, Key }).catch((error: unknown) => {
      if (httpStatusCode(error) !== 404) throw error;
    });
  }

  async sweep(folder: string, isOurs: (key: string) => boolean): Promise<void> {
    const { s3, Bucket } = this;
    const { Uploads = [] } = await s3.listMultipartUploads({ Bucket, Prefix: folderPrefix(folder) });
    for (const { Key = "", UploadId } of Uploads)
      if (isOurs(Key)) await s3.abortMultipartUpload({ Bucket, Key, UploadId });
  }

  /**
   * Checks that the bucket exists. Some stores would create a missing bucket, and others only report that access is
   * denied.
   */
  private async findBucket(): Promise<void> {
    const { s3, Bucket } = this;
    this.isFound ||= await s3.headBucket({ Bucket }).then(
      () => true,
      (error: unknown) => httpStatusCode(error) !== 404,
    );
    if (!this.isFound) throw new PermanentError(`NoSuchBucket: the bucket ${Bucket} does not exist`);
  }

  /** Only snapshots get the storage class, because cheaper classes bill small files as if they were large. */
  private uploadTarget(Key: string): Target {
    const { kmsKeyID, serverSideEncryption = kmsKeyID ? "aws:kms" : undefined, storageClass } = this.settings;
    const StorageClass = /\.db(\.gz)?(\.age)?$/.test(Key) ? (storageClass as StorageClass | undefined) : undefined;
    return {
      Bucket: this.Bucket,
      Key,
      ServerSideEncryption: serverSideEncryption,
      SSEKMSKeyId: kmsKeyID,
      StorageClass,
    };
  }
}
