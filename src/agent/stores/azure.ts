import { randomUUID } from "node:crypto";
import { DefaultAzureCredential } from "@azure/identity";
import { ContainerClient, RestError, StorageSharedKeyCredential } from "@azure/storage-blob";
import type { Destination } from "../../api/destination.js";
import { VARIABLES } from "../../api/agent-task.js";
import { PermanentError } from "../errors.js";
import { sendParts } from "./parts.js";
import { folderPrefix, type Chunks, type Item, type Store } from "./store.js";

const OPTIONS = { retryOptions: { maxTries: 3, retryDelayInMs: 500, tryTimeoutInMs: 30_000 } };

function createClient(settings: NonNullable<Destination["azure"]>, key?: string, token?: string): ContainerClient {
  const { account, container, endpoint, credentialsSecretName: secret } = settings;
  const url = `${endpoint?.replace(/\/+$/, "") ?? `https://${account}.blob.core.windows.net`}/${container}`;
  if (key) return new ContainerClient(url, new StorageSharedKeyCredential(account, key), OPTIONS);
  if (token) return new ContainerClient(`${url}?${token.replace(/^.*\?/, "")}`, undefined, OPTIONS);
  if (!secret) return new ContainerClient(url, new DefaultAzureCredential(), OPTIONS);
  throw new PermanentError(`there is no Secret ${secret} with ${VARIABLES.azureKey} or ${VARIABLES.azureToken}`);
}

/**
 * Azure Blob Storage. Without an account key or a shared access signature, the SDK uses the Pod's workload identity.
 */
export class AzureStore implements Store {
  private readonly container: ContainerClient;

  constructor(settings: NonNullable<Destination["azure"]>, key?: string, token?: string) {
    this.container = createClient(settings, key, token);
  }

  /** Azure itself drops blocks that were never committed. */
  async write(key: string, source: Chunks | Iterable<Buffer>): Promise<void> {
    const blob = this.container.getBlockBlobClient(key);
    const blocks = await sendParts(source, async (part) => {
      const block = btoa(randomUUID());
      await blob.stageBlock(block, part, part.length);
      return block;
    });
    await blob.commitBlockList(blocks);
  }

  async read(key: string): Promise<Chunks | undefined> {
    try {
      return (await this.container.getBlobClient(key).download()).readableStreamBody as Chunks;
    } catch (error) {
      if (error instanceof RestError && error.code === "BlobNotFound") return undefined;
      throw error;
    }
  }

  async *pages(folder: string): AsyncGenerator<Item[]> {
    const pages = this.container.listBlobsFlat({ prefix: folderPrefix(folder) }).byPage({ maxPageSize: 1000 });
    for await (const { segment } of pages)
      yield segment.blobItems.map(({ name, properties: { contentLength = 0, lastModified } }) => ({
        key: name,
        size: contentLength,
        modified: Number(lastModified),
      }));
  }

  async delete(key: string): Promise<void> {
    await this.container.getBlobClient(key).deleteIfExists();
  }
}
