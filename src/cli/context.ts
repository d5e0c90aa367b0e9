import { createInterface } from "node:readline";
import { GROUP } from "../api/names.js";
import { Status } from "../api/status.js";
import type { KubeObject } from "../kube/kinds.js";
import type { Arguments } from "./arguments.js";
import type { Kubectl } from "./kubectl.js";

export const CLUSTERS = `etcdclusters.${GROUP}`;
export const BACKUPS = `etcdbackups.${GROUP}`;

export interface Context extends Arguments {
  kubectl: Kubectl;
}

/** It gives the exit code. */
export type Command = (context: Context, cluster: KubeObject) => Promise<number>;

/** Undefined before the operator has looked at it. */
export const statusOf = ({ status }: KubeObject): Status | undefined => Status.safeParse(status).data;

/** Messages quote etcd, registries and people, and none of them may steer the terminal. */
export const harmless = (text: string): string => text.replaceAll(/\p{Cc}/gu, " ");

export function print({ isJSON }: Context, text: string, value: object): void {
  console.log(isJSON ? JSON.stringify(value, undefined, 2) : text.split("\n").map(harmless).join("\n"));
}

/** Goes on only if the person types "yes". With no input there is no answer, and so nothing is done. */
export async function confirm({ flags }: Context, consequence: string): Promise<void> {
  if (flags.includes("yes")) return;
  process.stderr.write(`${consequence}\nType yes to go on: `);
  const lines = createInterface({ input: process.stdin });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!/^y(es)?$/i.test(String(answer.value).trim())) throw new Error("Nothing was done. In a script, add --yes.");
}
