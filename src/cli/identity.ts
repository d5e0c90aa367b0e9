/** Reads and checks the identity that decrypts backups. */
import { parseIdentities } from "../api/backup.js";
import { secretValues } from "../kube/secret.js";
import type { Context } from "./context.js";

/** Returns undefined if the Secret does not exist or has no identity. Throws if Secrets cannot be read. */
export async function readIdentity({ kubectl }: Context, secretName: string | undefined): Promise<string | undefined> {
  const [secret] = secretName ? await kubectl.list("secrets", `--field-selector=metadata.name=${secretName}`) : [];
  return secretValues(secret).identity;
}

/** Returns why the Secret's identity cannot decrypt a file that is encrypted to these recipients. */
export async function identityProblem(
  identity: string | undefined,
  secret: string,
  recipients: string[] | undefined,
): Promise<string | undefined> {
  if (!identity)
    return `there is no Secret ${secret} with the key "identity". Create it with: kubectl create secret generic ${secret} --from-file=identity=FILE`;
  // No other command should wait for this library to load.
  const { identityToRecipient } = await import("age-encryption");
  const own = await Promise.all(parseIdentities(identity).map((each) => identityToRecipient(each).catch(() => "")));
  if (!recipients || own.some((each) => recipients.includes(each))) return undefined;
  return `the Secret ${secret} has no identity for any of its recipients: ${recipients.join(", ")}`;
}
