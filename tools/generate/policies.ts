/** The admission policies: what `src/api/checks.ts` refuses, said at `kubectl apply`, and `DoNotTerminate`. */
import { LEAST, MAX_OPTION_LENGTH, PATTERNS, MESSAGES } from "../../src/api/checks.js";
import { GROUP } from "../../src/api/names.js";
import { OWNED_FLAGS } from "../../src/api/owned-flags.js";

/** Clusters outlive the operator, and so does all that defines and guards them. */
export const KEPT = { "helm.sh/resource-policy": "keep" };

const literal = JSON.stringify;
const isScalar = (value: string): string =>
  `(${["string", "int", "double", "bool"].map((type) => `type(${value}) == ${type}`).join(" || ")})`;
const isAtLeast = (value: string, least: string): string =>
  `${isScalar(value)} && isQuantity(string(${value})) && !quantity(string(${value})).isLessThan(quantity("${least}"))`;

const field = (path: string, sentence: string, expression: string): object => ({
  expression,
  message: `${path} ${sentence}`,
});

/** A rule for each key `k` of a collection `m`. The message names the first key that breaks it. */
function eachKey(path: string, sentence: string, holds: (map: string) => string, keys?: string): object {
  const map = keys ?? `variables.${path.replaceAll(".", ".?")}.orValue({})`;
  return {
    expression: `${map}.all(k, ${holds(map)})`,
    messageExpression: `${literal(`${path}.`)} + ${map}.filter(k, !(${holds(map)}))[0] + ${literal(` ${sentence}`)}`,
  };
}

const quantities = (path: string): object[] => [
  eachKey(path, MESSAGES.quantity, (map) => isAtLeast(`${map}[k]`, "0")),
  eachKey(path, MESSAGES.memory, (map) => `k != "memory" || ${isAtLeast(`${map}[k]`, LEAST.memory)}`),
];

const isKey = (): string => `k.matches("${PATTERNS.key}") && !k.startsWith("${GROUP}/")`;
const metadata = (path: string): object[] => [
  eachKey(`${path}.labels`, MESSAGES.key, isKey),
  eachKey(`${path}.labels`, MESSAGES.labelValue, (map) => `${map}[k].matches("${PATTERNS.labelValue}")`),
  eachKey(`${path}.annotations`, MESSAGES.key, isKey),
];

const variables = [
  // The type checker does not know fields that have no type.
  { name: "spec", expression: "dyn(object.spec)" },
  { name: "owned", expression: literal(OWNED_FLAGS) },
  { name: "env", expression: 'variables.spec.?podTemplate.?spec.?env.orValue([]).map(e, string(e.?name.orValue("")))' },
  {
    name: "taken",
    expression:
      '(variables.owned + variables.spec.?options.orValue({}).map(f, f)).map(f, "ETCD_" + f.upperAscii().replace("-", "_"))',
  },
];

const version = "variables.spec.version";
const [quota, size] = ["variables.spec.maintenance.quota", "variables.spec.storage.size"];
const compaction = "variables.spec.maintenance.compaction";
const retention = (mode: string, form: "count" | "duration"): object =>
  field(
    "spec.maintenance.compaction.retention",
    MESSAGES[form],
    `${compaction}.mode != "${mode}" || ${isScalar(`${compaction}.retention`)} && string(${compaction}.retention).matches("${PATTERNS[form]}")`,
  );
const maintenance = [
  field(
    "spec.maintenance.quota",
    MESSAGES.quota,
    `!has(${quota}) || ${quota} == null || ${isAtLeast(quota, LEAST.quota)} && isQuantity(string(${size})) && !quantity(string(${size})).isLessThan(quantity(string(${quota})))`,
  ),
  retention("Periodic", "duration"),
  retention("Revision", "count"),
  field(
    "spec.maintenance.defragmentation.minFreeSize",
    MESSAGES.quantity,
    isAtLeast("variables.spec.maintenance.defragmentation.minFreeSize", "0"),
  ),
];

const tls = "variables.spec.tls";
const certificateUsers = (which: string): string =>
  `variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" && ${which}).map(u, u.name)`;
const isSet = (path: string): string => `(has(${path}) && ${path} != null)`;
const security = [
  field("spec.tls.caSecretName", MESSAGES.caSecret, `(${tls}.mode == "Provided") == ${isSet(`${tls}.caSecretName`)}`),
  field("spec.auth.enabled", MESSAGES.needsTLS, `!variables.spec.auth.enabled || ${tls}.mode != "Disabled"`),
  eachKey("spec.options", MESSAGES.tokens, () => `k != "auth-token" || ${tls}.clientAuth != "Disabled"`),
  eachKey("spec.auth.users", MESSAGES.method, () => "false", certificateUsers(`${tls}.clientAuth == "Disabled"`)),
  eachKey("spec.auth.users", MESSAGES.passwordSecret, () => "false", certificateUsers(isSet("u.passwordSecretName"))),
];

const validations = [
  field("spec.version", MESSAGES.version, `type(${version}) == string && ${version}.matches("${PATTERNS.version}")`),
  field(
    "spec.version",
    MESSAGES.supported,
    `type(${version}) == string && ${version}.matches("${PATTERNS.supported}")`,
  ),
  field("spec.storage.size", MESSAGES.size, isAtLeast("variables.spec.storage.size", LEAST.storage)),
  ...quantities("spec.resources.requests"),
  ...quantities("spec.resources.limits"),
  eachKey("spec.options", MESSAGES.flag, () => `k.matches("${PATTERNS.flag}")`),
  eachKey("spec.options", MESSAGES.owned, () => "!(k in variables.owned)"),
  eachKey(
    "spec.options",
    MESSAGES.option,
    (map) => `${isScalar(`${map}[k]`)} && string(${map}[k]).size() <= ${MAX_OPTION_LENGTH}`,
  ),
  eachKey("spec.podTemplate.spec.env", MESSAGES.variable, () => "!(k in variables.taken)", "variables.env"),
  ...maintenance,
  ...security,
  ...metadata("spec.podTemplate.metadata"),
  ...metadata("spec.rollout.canary.metadata"),
];

function policy(name: string, operations: string[], spec: object): object[] {
  const [apiVersion, metadata] = ["admissionregistration.k8s.io/v1", { name: `${name}.${GROUP}`, annotations: KEPT }];
  const resourceRules = [
    { apiGroups: [GROUP], apiVersions: ["*"], resources: ["etcdclusters"], operations, scope: "*" },
  ];
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec: { matchConstraints: { resourceRules }, ...spec } },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata,
      spec: { policyName: metadata.name, validationActions: ["Deny"] },
    },
  ];
}

export const POLICIES = [
  ...policy("spec", ["CREATE", "UPDATE"], {
    // A bad spec that is already stored must not block a finalizer or an annotation.
    matchConditions: [{ name: "spec-changed", expression: "oldObject == null || object.spec != oldObject.spec" }],
    variables,
    validations,
  }),
  ...policy("termination", ["DELETE"], {
    validations: [
      {
        expression:
          'oldObject.spec.terminationPolicy != "DoNotTerminate" || namespaceObject.status.phase == "Terminating"',
        message: "spec.terminationPolicy is DoNotTerminate: set it to Retain or Delete first",
        reason: "Forbidden",
      },
    ],
  }),
];
