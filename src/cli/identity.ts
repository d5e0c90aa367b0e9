/** The identity that opens encrypted backups. */
import { identityToRecipient } from "age-encryption";
import { identitiesIn } from "../api/backup.js";
import { contentOf } from "../kube/secret.js";
import type { Context } from "./context.js";

/** Undefined if there is no such Secret, or it has none. It throws if Secrets cannot be read. */
export async function readIdentity({ kubectl }: Context, secretName: string | undefined): Promise<string | undefined> {
  const [secret] = secretName ? await kubectl.list("secrets", `--field-selector=metadata.name=${secretName}`) : [];
  return contentOf(secret).identity;
}

/** Why the content of that Secret cannot open a file that is encrypted to those recipients. */
export async function identityProblem(
  identity: string | undefined,
  secret: string,
  recipients: string[] | undefined,
): Promise<string | undefined> {
  if (!identity)
    return `there is no Secret ${secret} with the key "identity". Create it with: kubectl create secret generic ${secret} --from-file=identity=FILE`;
  const own = await Promise.all(identitiesIn(identity).map((each) => identityToRecipient(each).catch(() => "")));
  if (!recipients || own.some((each) => recipients.includes(each))) return undefined;
  return `the Secret ${secret} has no identity for any of its recipients: ${recipients.join(", ")}`;
}
