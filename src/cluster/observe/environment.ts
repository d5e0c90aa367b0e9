/** Reads the variables of a Pod's etcd container that change how etcd behaves. A webhook may have added any of them. */
import { z } from "zod";
import { OWNED_FLAGS, flagVariable } from "../../api/owned-flags.js";
import { NO_PROXY_VARIABLES, PROXY_VARIABLES } from "../../api/proxy-variables.js";
import type { Environment } from "../facts.js";

const Reference = z.object({ name: z.string().default("") }).optional();
const Variable = z.object({
  name: z.string(),
  value: z.string().default(""),
  valueFrom: z.object({ fieldRef: z.object({}).optional() }).optional(),
});

export const ContainerVariables = z.object({
  env: z.array(Variable).default([]),
  envFrom: z.array(z.object({ configMapRef: Reference, secretRef: Reference })).default([]),
});

const OWNED_VARIABLES = OWNED_FLAGS.map(flagVariable);

/** The result is undefined if there is nothing to report. It never has a proxy's URL, which can contain a password. */
export function readEnvironment({ env, envFrom }: z.infer<typeof ContainerVariables>): Environment | undefined {
  // The kubelet uses the last entry with each name, and `env` overrides `envFrom`. Go and etcd ignore empty variables.
  const effective = [...new Map(env.map((variable) => [variable.name, variable])).values()].filter(
    ({ value, valueFrom }) => value !== "" || valueFrom,
  );
  const named = (names: string[]): typeof effective => effective.filter(({ name }) => names.includes(name));
  const proxies = named(PROXY_VARIABLES).map(({ name }) => name);
  // quorate sets its own variables from the Pod's annotations.
  const overrides = named(OWNED_VARIABLES).flatMap(({ name, valueFrom }) => (valueFrom?.fieldRef ? [] : name));
  const sources = envFrom.map(({ configMapRef, secretRef }) =>
    configMapRef ? `the ConfigMap ${configMapRef.name}` : `the Secret ${secretRef?.name}`,
  );
  if (proxies.length + overrides.length + sources.length === 0) return undefined;
  const noProxy = Object.fromEntries(named(NO_PROXY_VARIABLES).map(({ name, value }) => [name, value]));
  return { proxies, noProxy, overrides, sources };
}
