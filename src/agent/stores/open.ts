import { STORE_PATH, VARIABLES } from "../../api/agent-task.js";
import type { Destination } from "../../api/destination.js";
import { trimCredentials } from "./credentials.js";
import { withDeadlines } from "./deadlines.js";
import { Folder } from "./folder.js";
import type { Store } from "./store.js";

/** Each SDK takes tens of mebibytes, so only the one that is needed is loaded. */
async function load({ s3, gcs, azure }: Destination, env: NodeJS.ProcessEnv): Promise<Store> {
  if (s3) return new (await import("./s3.js")).S3Store(s3, env[VARIABLES.storeCA]);
  if (gcs) return new (await import("./gcs.js")).GCSStore(gcs, env[VARIABLES.googleKey]);
  if (azure)
    return new (await import("./azure.js")).AzureStore(azure, env[VARIABLES.azureKey], env[VARIABLES.azureToken]);
  return new Folder(STORE_PATH);
}

export async function openStore(destination: Destination, env = process.env): Promise<Store> {
  trimCredentials(env);
  return withDeadlines(await load(destination, env));
}
