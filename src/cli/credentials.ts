import { mkdir, rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { clientName, LABELS, userSecretName } from "../api/names.js";
import { contentOf } from "../kube/secret.js";
import { print, type Command } from "./context.js";

/** etcdctl's variables, by the key of the Secret that each is a file of. */
export const FILES = { "ca.crt": "ETCDCTL_CACERT", "tls.crt": "ETCDCTL_CERT", "tls.key": "ETCDCTL_KEY" };

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Keys and passwords go into files that only their owner can read, and never onto the terminal. */
export const credentials: Command = async (context, { metadata: { name } }) => {
  const user = context.words[2];
  const secret = user ? userSecretName(name, user) : clientName(name);
  const object = await context.kubectl.get("secret", secret);
  if (object.metadata.labels[LABELS.cluster] !== name) throw new Error(`The Secret ${secret} is not ${name}'s.`);
  const content = contentOf(object);
  const folder = resolve(context.values.dir ?? secret);
  const files: Record<string, string> = {};
  for (const key of [...Object.keys(FILES), "password"]) {
    const value = content[key];
    if (value === undefined) continue;
    files[key] = resolve(folder, key);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await rm(files[key], { force: true });
    await writeFile(files[key], value, { mode: 0o600, flag: "wx" });
  }
  const { endpoint = "", username } = content;
  const lines = [
    `ETCDCTL_ENDPOINTS=${quoted(endpoint)}`,
    ...Object.entries(FILES).flatMap(([key, variable]) => (files[key] ? `${variable}=${quoted(files[key])}` : [])),
    ...(files.password
      ? [`ETCDCTL_USER=${quoted(username ?? "")}`, `ETCDCTL_PASSWORD="$(cat ${quoted(files.password)})"`]
      : []),
  ];
  print(context, lines.map((line) => `export ${line}`).join("\n"), { endpoint, username, files });
  return 0;
};
