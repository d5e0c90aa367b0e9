/** The identity that opens encrypted backups. */
import { contentOf } from "../kube/secret.js";
import type { Context } from "./context.js";

/** Undefined if there is no such Secret, or it has none. It throws if Secrets cannot be read. */
export async function readIdentity({ kubectl }: Context, secretName: string | undefined): Promise<string | undefined> {
  const [secret] = secretName ? await kubectl.list("secrets", `--field-selector=metadata.name=${secretName}`) : [];
  return contentOf(secret).identity;
}
