/**
 * What a CRD's schema cannot check. The admission policy refuses the same at `kubectl apply`, from these patterns
 * and messages; the operator checks again, because a spec can be stored while the policy is absent.
 */
import { GROUP } from "./names.js";
import { OWNED_FLAGS, variableOf } from "./owned-flags.js";
import { parseQuantity } from "./quantity.js";
import { DEFAULT_VERSION, type Spec, type UserMetadata } from "./spec.js";

const NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const DNS_LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";

export const PATTERNS = {
  version: "^v?(0|[1-9][0-9]{0,2})([.](0|[1-9][0-9]{0,2})){2}$",
  supported: "^v?3[.](5[.]([6-9]|[0-9]{2,})|([6-9]|[0-9]{2,})[.][0-9]+)$",
  flag: "^[a-z][a-z0-9-]{0,99}$",
  key: `^(${DNS_LABEL}([.]${DNS_LABEL})*/)?${NAME}$`,
  labelValue: `^(${NAME})?$`,
  count: "^[1-9][0-9]{0,14}$",
  duration: "^([1-9][0-9]{0,4}|([0-9]{1,6}([.][0-9]+)?[hms]){1,3})$",
};
export const LEAST = { storage: "128Mi", memory: "1Mi", quota: "1Mi" };
export const MAX_OPTION_LENGTH = 4096;

export const MESSAGES = {
  version: `must be a whole version with three numbers: write it like "${DEFAULT_VERSION}"`,
  supported: "must be etcd 3.5.6 or a later 3.x",
  size: `must be a quantity of at least ${LEAST.storage}: write it like 8Gi`,
  quantity: "must be a quantity: write it like 100m, 1 or 512Mi",
  memory: `must be at least ${LEAST.memory}: a bare number is bytes and m is thousandths, so write it like 512Mi`,
  flag: "must be a flag's name without the dashes in front: write it like snapshot-count",
  owned: "is set by quorate and cannot be changed",
  option: `must be one string of at most ${MAX_OPTION_LENGTH} characters, a number or a boolean`,
  variable: "sets a flag that quorate or spec.options sets too, which etcd refuses",
  quota: `must be a quantity from ${LEAST.quota} up to spec.storage.size: write it like 2Gi`,
  duration: "must be a duration in h, m and s: write it like 30m or 24h",
  count: "must be a number of revisions when mode is Revision: write it like 10000",
  caSecret: "is needed when spec.tls.mode is Provided, and only then",
  needsTLS: "needs TLS, and spec.tls.mode is Disabled",
  method: "must have method Password, because spec.tls.clientAuth is Disabled",
  passwordSecret: "has a passwordSecretName, so it must have method Password",
  tokens: "cannot be set while spec.tls.clientAuth is Disabled, because quorate then logs in with a token of its own",
  key: `must be a valid key outside ${GROUP}/`,
  labelValue: "must be at most 63 letters, digits and -_. that start and end with a letter or digit",
};

const matches = (pattern: keyof typeof PATTERNS, text: string): boolean => new RegExp(PATTERNS[pattern]).test(text);
const isOurs = (key: string): boolean => key.startsWith(`${GROUP}/`);

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean"
    ? String(value)
    : undefined;
}

function isAtLeast(value: unknown, least: string): boolean {
  return (parseQuantity(textOf(value) ?? "") ?? -1) >= (parseQuantity(least) ?? 0);
}

function* versionProblems({ version }: Spec): Generator<string> {
  if (typeof version !== "string" || !matches("version", version)) yield `spec.version ${MESSAGES.version}`;
  else if (!matches("supported", version)) yield `spec.version ${MESSAGES.supported}`;
}

function* quantityProblems({ storage, resources }: Spec): Generator<string> {
  if (!isAtLeast(storage.size, LEAST.storage)) yield `spec.storage.size ${MESSAGES.size}`;
  for (const kind of ["requests", "limits"] as const) {
    for (const [name, value] of Object.entries(resources[kind] ?? {})) {
      const field = `spec.resources.${kind}.${name}`;
      if (!isAtLeast(value, "0")) yield `${field} ${MESSAGES.quantity}`;
      else if (name === "memory" && !isAtLeast(value, LEAST.memory)) yield `${field} ${MESSAGES.memory}`;
    }
  }
}

function* optionProblems({ options = {} }: Spec): Generator<string> {
  for (const [flag, value] of Object.entries(options)) {
    if (!matches("flag", flag)) yield `spec.options.${flag} ${MESSAGES.flag}`;
    if (OWNED_FLAGS.includes(flag)) yield `spec.options.${flag} ${MESSAGES.owned}`;
    if ((textOf(value)?.length ?? Infinity) > MAX_OPTION_LENGTH) yield `spec.options.${flag} ${MESSAGES.option}`;
  }
}

function* maintenanceProblems({ maintenance, storage }: Spec): Generator<string> {
  const { quota, compaction, defragmentation } = maintenance;
  const fits = isAtLeast(quota, LEAST.quota) && isAtLeast(storage.size, textOf(quota) ?? "");
  if (quota !== undefined && quota !== null && !fits) yield `spec.maintenance.quota ${MESSAGES.quota}`;
  const form = compaction.mode === "Revision" ? "count" : "duration";
  if (compaction.mode !== "Disabled" && !matches(form, textOf(compaction.retention) ?? ""))
    yield `spec.maintenance.compaction.retention ${MESSAGES[form]}`;
  if (!isAtLeast(defragmentation.minFreeSize, "0"))
    yield `spec.maintenance.defragmentation.minFreeSize ${MESSAGES.quantity}`;
}

function* userProblems({ tls, auth }: Spec): Generator<string> {
  for (const { name, method, passwordSecretName } of auth.users ?? []) {
    if (method === "Password") continue;
    if (tls.clientAuth === "Disabled") yield `spec.auth.users.${name} ${MESSAGES.method}`;
    if (passwordSecretName) yield `spec.auth.users.${name} ${MESSAGES.passwordSecret}`;
  }
}

function* securityProblems({ tls, auth, options = {} }: Spec): Generator<string> {
  if ((tls.mode === "Provided") !== Boolean(tls.caSecretName)) yield `spec.tls.caSecretName ${MESSAGES.caSecret}`;
  if (auth.enabled && tls.mode === "Disabled") yield `spec.auth.enabled ${MESSAGES.needsTLS}`;
  if (tls.clientAuth === "Disabled" && "auth-token" in options) yield `spec.options.auth-token ${MESSAGES.tokens}`;
}

function variableProblems({ options = {}, podTemplate }: Spec): string[] {
  const names = (podTemplate?.spec?.env ?? []).map(({ name }) => textOf(name) ?? "");
  const isTaken = (name: string): boolean => [...OWNED_FLAGS, ...Object.keys(options)].map(variableOf).includes(name);
  return names.filter(isTaken).map((name) => `spec.podTemplate.spec.env.${name} ${MESSAGES.variable}`);
}

function entryProblem(kind: keyof UserMetadata, key: string, value: string): string | undefined {
  if (!matches("key", key) || isOurs(key)) return MESSAGES.key;
  return kind === "labels" && !matches("labelValue", value) ? MESSAGES.labelValue : undefined;
}

function metadataProblems(path: string, metadata: UserMetadata = {}): string[] {
  return (["labels", "annotations"] as const).flatMap((kind) =>
    Object.entries(metadata[kind] ?? {}).flatMap(([key, value]) => {
      const problem = entryProblem(kind, key, value);
      return problem ? [`${path}.${kind}.${key} ${problem}`] : [];
    }),
  );
}

/** What is wrong with a spec, each as the field and the cause. */
export function problemsOf(spec: Spec): string[] {
  return [
    ...versionProblems(spec),
    ...quantityProblems(spec),
    ...optionProblems(spec),
    ...variableProblems(spec),
    ...maintenanceProblems(spec),
    ...securityProblems(spec),
    ...userProblems(spec),
    ...metadataProblems("spec.podTemplate.metadata", spec.podTemplate?.metadata),
    ...metadataProblems("spec.rollout.canary.metadata", spec.rollout.canary.metadata),
  ];
}

/** The entries that Kubernetes will take, so that one bad label cannot keep a Pod from being made. */
export function validEntries(kind: keyof UserMetadata, metadata: UserMetadata = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(metadata[kind] ?? {}).filter(([k, v]) => !entryProblem(kind, k, v)));
}
