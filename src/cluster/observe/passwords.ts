import { secretValues } from "../../kube/secret.js";
import type { SecretOrder } from "../objects/secret.js";
import type { Details } from "./details.js";

/** The limit of bcrypt, which etcd uses. */
const MAX_PASSWORD_BYTES = 72;

/** Keyed by the name of the Secret that the password is copied to. */
export type Passwords = Record<string, { password?: string; problem?: string }>;

export async function readPasswords(namespace: string, orders: SecretOrder[], details: Details): Promise<Passwords> {
  const given = orders.flatMap(({ name, texts, password }) =>
    password?.from ? [{ name, user: texts.username, from: password.from }] : [],
  );
  const entries = given.map(async ({ name, user, from }): Promise<[string, Passwords[string]]> => {
    const { secret, problem } = await details.secret(namespace, from);
    const { password = "" } = secretValues(secret);
    if (password && Buffer.byteLength(password) <= MAX_PASSWORD_BYTES) return [name, { password }];
    const what = problem ?? `needs a key "password" with 1 to ${MAX_PASSWORD_BYTES} bytes`;
    return [name, { problem: `the Secret ${from} of the user ${user} ${what}` }];
  });
  return Object.fromEntries(await Promise.all(entries));
}
