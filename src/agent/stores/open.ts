import { STORE_PATH, VARIABLES } from "../../api/agent-task.js";
import type { Destination } from "../../api/destination.js";
import { Folder } from "./folder.js";
import type { Store } from "./store.js";

/** Each SDK takes tens of mebibytes, so only the one that is needed is loaded. */
export async function openStore({ s3, gcs, azure }: Destination, env = process.env): Promise<Store> {
  if (s3) return new (await import("./s3.js")).S3Store(s3, env[VARIABLES.storeCA]);
  if (gcs) return new (await import("./gcs.js")).GCSStore(gcs, env[VARIABLES.googleKey]);
  if (azure)
    return new (await import("./azure.js")).AzureStore(azure, env[VARIABLES.azureKey], env[VARIABLES.azureToken]);
  return new Folder(STORE_PATH);
}
