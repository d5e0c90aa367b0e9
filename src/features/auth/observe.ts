/** The accounts that etcd should have. Passwords stay here, and never enter the Observation. */
import { createHmac } from "node:crypto";
import type { Context } from "../../cluster/context.js";
import { tokenKeyOf } from "../../cluster/observe/credentials.js";
import { passwordsOf } from "../../cluster/observe/passwords.js";
import { takenNamesOf, type Users } from "../../cluster/users.js";
import type { Account } from "../../etcd/accounts.js";
import { contentOf } from "../../kube/secret.js";
import { named } from "../../kube/store.js";

interface UserList {
  accounts: Account[];
  /** Users that cannot be applied now. etcd keeps whatever it has of them. */
  keep: string[];
  users: Users;
}

/** etcd gets the passwords that the users' Secrets hold, so a Secret never lags behind etcd. */
export async function userListOf({ observed, owned, objects, details }: Context): Promise<UserList | undefined> {
  const { cluster, clusterID } = observed;
  const orders = owned.secrets;
  const secrets = objects.Secret;
  const { enabled, takeOver } = cluster.spec.auth;
  if (!enabled) return undefined;
  const passwords = await passwordsOf(cluster.namespace, orders, details);
  const tokenKey = tokenKeyOf(cluster.name, secrets);
  const logins = orders.filter(({ texts }) => texts.username);
  const unusable = logins.filter(({ name }) => passwords[name]?.problem && !named(secrets, name));
  const usable = logins.filter((order) => !unusable.includes(order));
  const accounts = usable.map(({ name, texts: { username = "" } }) => ({
    name: username,
    password: contentOf(named(secrets, name)).password,
    permissions: cluster.spec.auth.users?.find((user) => user.name === username)?.permissions ?? [],
  }));
  const isWritten = usable.every(
    ({ password, user = "" }, i) => !password || accounts[i]?.password || takenNamesOf(observed).includes(user),
  );
  // Keyed, since the stored state is no Secret.
  const digest = (key: string): string =>
    createHmac("sha256", key)
      .update(JSON.stringify([clusterID, accounts, ...(takeOver ? [takeOver] : [])]))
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
