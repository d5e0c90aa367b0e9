/** The accounts that etcd should have. Passwords stay here, and never enter the Observation. */
import { createHmac } from "node:crypto";
import type { Account } from "../etcd/accounts.js";
import type { KubeObject } from "../kube/kinds.js";
import { contentOf } from "../kube/secret.js";
import { named } from "../kube/store.js";
import type { Observation } from "../model/observation.js";
import type { Users } from "../model/security.js";
import type { SecretOrder } from "../resources/secret.js";
import type { Details } from "./details.js";

/** bcrypt takes no more. */
const MAX_PASSWORD_BYTES = 72;

/** By the name of the Secret that is to hold it. */
export type Passwords = Record<string, { password?: string; problem?: string }>;

export async function passwordsOf(namespace: string, orders: SecretOrder[], details: Details): Promise<Passwords> {
  const given = orders.flatMap(({ name, user, password }) =>
    password?.from ? [{ name, user, from: password.from }] : [],
  );
  const entries = given.map(async ({ name, user, from }): Promise<[string, Passwords[string]]> => {
    const { secret, problem } = await details.secret(namespace, from);
    const { password = "" } = contentOf(secret);
    if (password && Buffer.byteLength(password) <= MAX_PASSWORD_BYTES) return [name, { password }];
    const what = problem ?? `needs a key "password" with 1 to ${MAX_PASSWORD_BYTES} bytes`;
    return [name, { problem: `the Secret ${from} of the user ${user} ${what}` }];
  });
  return Object.fromEntries(await Promise.all(entries));
}

export interface Roll {
  accounts: Account[];
  /** Users that cannot be applied now. etcd keeps whatever it has of them. */
  keep: string[];
  users: Users;
}

interface Stored {
  orders: SecretOrder[];
  secrets: KubeObject[];
  passwords: Passwords;
  tokenKey?: string;
}

/** etcd gets the passwords that the users' Secrets hold, so a Secret never lags behind etcd. */
export function rollOf(
  { cluster, clusterID, ledger }: Observation,
  { orders, secrets, passwords, tokenKey }: Stored,
): Roll {
  const logins = orders.filter(({ texts }) => texts.username);
  const unusable = logins.filter(({ name }) => passwords[name]?.problem && !named(secrets, name));
  const usable = logins.filter((order) => !unusable.includes(order));
  const accounts = usable.map(({ name, texts: { username = "" } }) => ({
    name: username,
    password: contentOf(named(secrets, name)).password,
    permissions: cluster.spec.auth.users?.find((user) => user.name === username)?.permissions ?? [],
  }));
  const isWritten = usable.every(
    ({ password, user = "" }, i) => !password || accounts[i]?.password || ledger.users?.taken.includes(user),
  );
  // Keyed, since the ledger is no Secret.
  const digest = (key: string): string =>
    createHmac("sha256", key)
      .update(JSON.stringify([clusterID, accounts]))
      .digest("hex")
      .slice(0, 20);
  return {
    accounts,
    keep: unusable.flatMap(({ user }) => user ?? []),
    users: {
      digest: isWritten && tokenKey ? digest(tokenKey) : undefined,
      problems: Object.values(passwords).flatMap(({ problem }) => problem ?? []),
    },
  };
}
