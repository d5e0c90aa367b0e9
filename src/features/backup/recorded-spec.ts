/**
 * The cluster's spec as a backup's description records it. A description is never encrypted, so every field that can
 * contain a secret as free text is omitted. The names of Secrets are kept.
 */
import type { RecordedSpec } from "../../api/backup-task.js";
import type { Spec } from "../../api/spec.js";

/** The spec reaches the Job in an environment variable, which Linux limits to 128 KiB. */
const MAX_BYTES = 48 * 1024;
const MAX_OMITTED = 50;
const MAX_PATH_LENGTH = 200;

/** These fields are requests to the original cluster, and would be wrong for a cluster that is restored from it. */
const REQUESTS = ["spec.restore", "spec.adopt", "spec.paused", "spec.site.role", "spec.site.invitationSecretName"];

const FREE_TEXT = [
  /\.annotations$/,
  /\.podTemplate\.spec\.(containers|initContainers|volumes|volumeMounts)$/,
  /\.windowsOptions$/,
  /^spec\.options\.(discovery.*|.*(password|secret|token|credential|key|header)s?)$/,
];
const URL_WITH_CREDENTIALS = /:\/\/.*[@?#]/s;
/** Numbers, durations, sizes, TLS versions, cipher suites, feature gates, and the words that etcd's flags take. */
const PLAIN_OPTION = [
  /^-?[\d.]+([kmgt]i?b?|ns|us|ms|s|h([\d.]+m)?([\d.]+s)?|m[\d.]+s)?$/i,
  /^(true|false|debug|info|warn|error|panic|fatal|json|console|basic|extensive|map|array)$/,
  /^(TLS1\.\d|TLS_[A-Z\d_]+|[A-Za-z]+=(true|false))$/,
];
const isPlainOption = (item: string): boolean => PLAIN_OPTION.some((pattern) => pattern.test(item.trim()));

function mayHoldSecret(path: string, value: unknown): boolean {
  if (FREE_TEXT.some((pattern) => pattern.test(path))) return true;
  if (/\.env\[\d+\]$/.test(path)) return Object.hasOwn(Object(value) as object, "value");
  if (typeof value !== "string") return false;
  if (path.startsWith("spec.options.")) return !value.split(",").every(isPlainOption);
  return URL_WITH_CREDENTIALS.test(value);
}

function recordable(value: unknown, path: string, omitted: string[]): unknown {
  if (value === undefined || value === null) return value;
  if (REQUESTS.includes(path)) return undefined;
  if (mayHoldSecret(path, value)) {
    omitted.push(path);
    // Keep the endpoint without its query: a destination with no endpoint would mean a different store.
    return path.endsWith(".endpoint") && typeof value === "string" ? value.replace(/[?#].*/s, "") : undefined;
  }
  if (Array.isArray(value))
    return value.map((item, i) => recordable(item, `${path}[${i}]`, omitted)).filter((item) => item !== undefined);
  if (typeof value !== "object") return value;
  const fields = Object.entries(value).map(([name, each]) => [name, recordable(each, `${path}.${name}`, omitted)]);
  return Object.fromEntries(fields.filter(([, each]) => each !== undefined) as [string, unknown][]);
}

const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");

/** Omits the largest setting, such as `auth.users`, until the rest fits. */
function shrink(spec: Record<string, unknown>, omitted: string[]): void {
  const largest = (object: object): string =>
    Object.entries(object).sort(([, a], [, b]) => jsonBytes(b) - jsonBytes(a))[0]?.[0] ?? "";
  while (jsonBytes(spec) > MAX_BYTES) {
    const name = largest(spec);
    const section = spec[name];
    const field = typeof section === "object" && section && !Array.isArray(section) ? largest(section) : "";
    Reflect.deleteProperty(field ? (section as object) : spec, field || name);
    omitted.unshift(field ? `spec.${name}.${field}` : `spec.${name}`);
  }
}

export function recordedSpec(whole: Spec): RecordedSpec {
  const omitted: string[] = [];
  const spec = recordable(whole, "spec", omitted) as Record<string, unknown>;
  shrink(spec, omitted);
  const listed = omitted.slice(0, MAX_OMITTED).map((path) => path.slice(0, MAX_PATH_LENGTH));
  return { spec, omittedFromSpec: listed.length > 0 ? listed : undefined };
}
