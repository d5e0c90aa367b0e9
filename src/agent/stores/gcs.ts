import { pipeline } from "node:stream/promises";
import { Storage, type Bucket, type GetFilesOptions, type GetFilesResponse } from "@google-cloud/storage";
import { z } from "zod";
import type { Destination } from "../../api/destination.js";
import { parseJSON } from "../../api/json.js";
import { PermanentError } from "../errors.js";
import { folderPrefix, type Chunks, type Item, type Store } from "./store.js";

const Key = z.looseObject({ type: z.string() });

/** Google Cloud Storage. Without a key, the SDK uses the Pod's workload identity. */
export class GCSStore implements Store {
  private readonly bucket: Bucket;

  constructor({ bucket, endpoint, credentialsSecretName }: NonNullable<Destination["gcs"]>, key?: string) {
    const credentials = parseJSON(key, Key);
    if (credentialsSecretName && !credentials)
      throw new PermanentError(
        `credentials.json of the Secret ${credentialsSecretName} is not a service account key in JSON format`,
      );
    this.bucket = new Storage({
      apiEndpoint: endpoint ?? undefined,
      useAuthWithCustomEndpoint: endpoint?.startsWith("https"),
      credentials,
      timeout: 30_000,
      retryOptions: { maxRetries: 2, totalTimeout: 30 },
    }).bucket(bucket);
  }

  write(key: string, source: Chunks | Iterable<Buffer>): Promise<void> {
    // With a chunkSize, the SDK fails on a file whose size is a multiple of it. A guessed content type could make the
    // store decompress the file.
    const options = { contentType: "application/octet-stream", validation: false };
    return pipeline(source, this.bucket.file(key).createWriteStream(options));
  }

  async read(key: string): Promise<Chunks | undefined> {
    const file = this.bucket.file(key);
    const [exists] = await file.exists();
    // The SDK's validation is redundant: every reader checks the file's SHA-256, or etcd's own checksum.
    return exists ? file.createReadStream({ validation: false }) : undefined;
  }

  async *pages(folder: string): AsyncGenerator<Item[]> {
    let query: GetFilesOptions | null = { prefix: folderPrefix(folder), autoPaginate: false, maxResults: 1000 };
    while (query) {
      const [files, next]: GetFilesResponse = await this.bucket.getFiles(query);
      yield files.map(({ name, metadata }) => ({
        key: name,
        size: Number(metadata.size),
        modified: Date.parse(metadata.updated ?? ""),
      }));
      query = next;
    }
  }

  async delete(key: string): Promise<void> {
    await this.bucket.file(key).delete({ ignoreNotFound: true });
  }
}
