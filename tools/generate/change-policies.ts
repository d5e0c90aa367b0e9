/**
 * Warns at `kubectl apply` of a change that restarts or replaces every member, causes an outage, or deletes something.
 * A policy sees only the two specs. `kubectl quorate plan` knows the members too.
 */
import { CHANGE_POLICY, GROUP } from "../../src/api/names.js";
import { MemberPodSpec } from "../../src/api/pod-template.js";
import { RESIZABLE } from "../../src/api/resizing.js";
import { LISTS } from "../../src/api/template.js";
import { boundPolicy } from "./admission.js";
import { isExposing } from "./site-policies.js";

const literal = JSON.stringify;
const [OLD, NEW] = ["variables.before", "variables.after"];

/** A CEL expression about one of the two specs. */
type Reading = (spec: string) => string;

const differs = (read: Reading): string => `(${read(OLD)}) != (${read(NEW)})`;
const begins = (isTrue: Reading): string => `!(${isTrue(OLD)}) && (${isTrue(NEW)})`;
const any = (...conditions: string[]): string => `(${conditions.map((each) => `(${each})`).join(" || ")})`;
const isSet = (value: string): string => `(${value}.orValue(null) != null)`;
const text = (value: string): string => `(${isSet(value)} ? string(${value}.value()) : "")`;

/** The names whose conditions are true. */
const namesOf = (conditions: Record<string, string>): string =>
  Object.entries(conditions)
    .map(([name, condition]) => `((${condition}) ? [${literal(name)}] : [])`)
    .join(" + ");

const hasTLS: Reading = (spec) => `${spec}.tls.mode != "Disabled"`;
const isOpen: Reading = (spec) => `${hasTLS(spec)} && ${spec}.tls.clientAuth == "Disabled"`;
const acceptsPlaintext: Reading = (spec) =>
  `!(${hasTLS(spec)}) || ${spec}.tls.?plaintextClients.orValue("") == "Allowed"`;
const size: Reading = (spec) => `quantity(string(${spec}.storage.size))`;
const options: Reading = (spec) => `${spec}.?options.orValue({})`;
const minor: Reading = (spec) => `int(string(${spec}.version).split(".")[1])`;
const compaction: Reading = (spec) =>
  `${spec}.maintenance.compaction.mode == "Disabled" ? "" : ${spec}.maintenance.compaction.mode + string(${spec}.maintenance.compaction.retention)`;

const podChanges = Object.keys(MemberPodSpec.shape).map((field) =>
  differs((spec) => `${spec}.?podTemplate.?spec.?${field}.orValue(${LISTS.includes(field) ? "[]" : "null"})`),
);

/** Numbers and strings are the same in a template. */
const mapDiffers = (map: Reading): string =>
  `size(${map(OLD)}) != size(${map(NEW)}) || ${map(NEW)}.exists(k, !(k in ${map(OLD)}) || ${differs((spec) => `string(${map(spec)}[k])`)})`;

const limit = (spec: string, name: string): string =>
  `quantity(string(${spec}.resources.?limits.?${name}.orValue("1E")))`;
/** A missing request is the limit. */
const request = (spec: string, name: string): string =>
  `quantity(string(${spec}.resources.?requests.?${name}.or(${spec}.resources.?limits.?${name}).orValue("0")))`;
const isGuaranteed: Reading = (spec) =>
  RESIZABLE.map((name) => `${request(spec, name)}.compareTo(${limit(spec, name)}) == 0`).join(" && ");
const amounts =
  (kind: string): Reading =>
  (spec) =>
    `${spec}.resources.?${kind}.orValue({})`;

/** Pods are resized in place for more CPU or memory, if they keep their limits and their QoS class. */
const resourceChanges = [
  ...RESIZABLE.flatMap((name) => [limit, request].map((read) => `${read(NEW, name)}.isLessThan(${read(OLD, name)})`)),
  differs((spec) => `size(${amounts("limits")(spec)})`),
  differs(isGuaranteed),
  `${NEW}.rollout.method == "Replace" && ${any(mapDiffers(amounts("limits")), mapDiffers(amounts("requests")))}`,
];

/** The changes that give a new template revision. */
const TEMPLATE_CHANGES = {
  version: differs((spec) => `string(${spec}.version).replace("v", "")`),
  image: differs((spec) => `${spec}.image`),
  resources: any(...resourceChanges),
  options: mapDiffers(options),
  "podTemplate.spec": any(...podChanges),
  placement: differs((spec) => `[${spec}.placement.spread, ${spec}.placement.topologyKey]`),
  "tls.clientAuth": differs(isOpen),
  "tls.serverSecretName": differs((spec) => isSet(`${spec}.tls.?serverSecretName`)),
  "auth.enabled": `${differs((spec) => `${spec}.auth.enabled`)} && !(${isOpen(OLD)} && ${isOpen(NEW)})`,
  "maintenance.quota": differs((spec) => text(`${spec}.maintenance.?quota`)),
  "maintenance.compaction": differs(compaction),
};

const quotaFollowsSize = `!${isSet(`${NEW}.maintenance.?quota`)} && !("quota-backend-bytes" in ${options(NEW)}) && ${size(OLD)}.isLessThan(quantity("32Gi"))`;

/** Members advertise their exposed address, and it changes with the type or the host. */
const exposedAt: Reading = (spec) =>
  `has(${spec}.site) && ${isExposing(`${spec}.site`)} ? string(${spec}.site.expose.type) + ${text(`${spec}.site.expose.?host`)} : ""`;

/** The changes that restart the members on their template revision, whatever `rollout.method` says. */
const OTHER_RESTARTS = {
  "storage.size": `${size(NEW)}.isGreaterThan(${size(OLD)}) && ${quotaFollowsSize}`,
  site: `${differs(exposedAt)} || ${begins((spec) => `has(${spec}.site)`)} && ${minor(NEW)} >= 6`,
  "tls.mode": begins(hasTLS),
  "tls.plaintextClients": `${hasTLS(OLD)} && ${differs(acceptsPlaintext)}`,
  "tls.caSecretName": `${hasTLS(OLD)} && ${differs((spec) => text(`${spec}.tls.?caSecretName`))}`,
};

const storageClass: Reading = (spec) => `${spec}.storage.?storageClassName`;
const REPLACEMENTS = {
  "storage.storageClassName": differs((spec) => `${storageClass(spec)}.orValue(null)`),
  "storage.size": `${size(NEW)}.isLessThan(${size(OLD)})`,
};

const removed = (names: Reading): string => `(${names(OLD)}).filter(name, !(name in (${names(NEW)})))`;
const users: Reading = (spec) => `${spec}.auth.enabled ? ${spec}.auth.?users.orValue([]).map(u, string(u.name)) : []`;
const services: Reading = (spec) =>
  `${spec}.?services.orValue([]).map(s, string(s.?fullName.orValue(object.metadata.name + "-" + s.name)))`;
const grants: Reading = (spec) => `${spec}.auth.?grants.orValue([])`;
const granted = (grant: string): string => `${grant}.prefix.replace("$(namespace)", n)`;
const isStillGranted = `${grants(NEW)}.exists(h, n in h.namespaces && ${granted("g")}.startsWith(${granted("h")}))`;

const variables = Object.entries({
  // The type checker does not know fields that have no type.
  before: "dyn(oldObject.spec)",
  after: "dyn(object.spec)",
  status: "dyn(oldObject).?status.orValue({})",
  otherSites: `variables.status.?sites.orValue([]).filter(s, s.name != ${NEW}.?site.?name.orValue(""))`,
  // Another policy says that quorate refuses such a jump.
  jumps: `size(${NEW}.rollout.?via.orValue([])) == 0 && !((${minor(NEW)} - ${minor(OLD)}) in [-1, 0, 1])`,
  runs: `${NEW}.replicas > 0 && has(variables.status.clusterID) && !variables.jumps`,
  template: namesOf(TEMPLATE_CHANGES),
  byReplacement: `${NEW}.rollout.method == "Replace" && ${minor(NEW)} >= ${minor(OLD)}`,
  replaced: `${namesOf(REPLACEMENTS)} + (variables.byReplacement ? variables.template : [])`,
  restarted: `size(variables.replaced) > 0 ? [] : variables.template + ${namesOf(OTHER_RESTARTS)}`,
  // The members do not run the old spec, so this change may only undo it.
  unless: `variables.status.?reason.orValue("") in ["RolloutRolledBack", "PreCheckFailed"] ? ", unless it returns to the spec that they run" : ""`,
  users: removed(users),
  services: removed(services),
  withdrawn: `${grants(OLD)}.map(g, g.namespaces.filter(n, !${isStillGranted}).map(n, string(n)).join(", ")).filter(names, names != "")`,
}).map(([name, expression]) => ({ name, expression }));

/** In the message, `{...}` is a CEL expression. */
function warning(condition: string, message: string): object {
  const parts = message.split(/\{(.*?)\}/).map((part, i) => (i % 2 ? `(${part})` : literal(part)));
  return {
    expression: `!(${condition})`,
    ...(parts.length > 1 ? { messageExpression: parts.join(" + ") } : { message }),
  };
}

const list = (variable: string): string => `{variables.${variable}.join(", ")}`;
const has = (variable: string): string => `size(variables.${variable}) > 0`;
const SEE = "For the steps, run: kubectl quorate plan -f FILE";
const unlessDefault = `{variables.replaced == ["storage.storageClassName"] && !${isSet(storageClass(OLD))} ? ", unless their PVCs have that class" : ""}`;
const ifOutage = `{${NEW}.replicas <= 2 ? " With one or two members, each restart is an outage." : ""}`;
const hasNoWindows: Reading = (spec) => `size(${spec}.maintenance.?windows.orValue([])) == 0`;
const role: Reading = (spec) => `${spec}.?site.?role.orValue("")`;
const scalesToZero = begins((spec) => `${spec}.replicas == 0`);
const isSecondary = "variables.otherSites.exists(s, s.primary)";
const otherSiteVotes = "variables.otherSites.exists(s, s.voters > 0)";

const validations = [
  warning(
    `variables.runs && ${has("replaced")}`,
    `This change of ${list("replaced")} replaces every member and its PVC${unlessDefault}{variables.unless}. ${SEE}`,
  ),
  warning(
    `variables.runs && ${has("restarted")}`,
    `This change of ${list("restarted")} restarts every member{variables.unless}.${ifOutage} ${SEE}`,
  ),
  warning(
    `variables.runs && ${begins(hasNoWindows)} && variables.status.?rollout.?state.orValue("") == "Pending"`,
    `This change removes the maintenance windows, so the rollout that waits for one starts now{${has("template")} ? ", unless this change undoes it" : ""}.${ifOutage} ${SEE}`,
  ),
  warning(
    `${scalesToZero} && !${isSecondary}`,
    `replicas: 0 stops the cluster{${otherSiteVotes} ? " once the other site has no voters" : ""}. That is an outage until replicas is raised. The data is kept.`,
  ),
  warning(
    `${scalesToZero} && ${isSecondary}`,
    "replicas: 0 removes this site's members. The cluster and its data stay in the other site.",
  ),
  warning(
    begins((spec) => `${role(spec)} == "Leaving"`),
    "role: Leaving gives the cluster to the other site. This site's members are then removed, and their volumes deleted.",
  ),
  warning(
    `${role(OLD)} == "Voter" && ${role(NEW)} == "Standby"`,
    "role: Standby gives the cluster to the other site. This site then has no voter, and takes no clients.",
  ),
  warning(
    begins((spec) => `!(${acceptsPlaintext(spec)})`),
    "This change cuts off the clients that connect without TLS.",
  ),
  warning(`${isOpen(OLD)} && !(${isOpen(NEW)})`, "This change cuts off the clients that present no certificate."),
  warning(
    begins((spec) => `!${spec}.auth.enabled`),
    "This change turns authentication off. Every client that can connect, a removed user too, can then read and write all keys.",
  ),
  warning(has("users"), `This change deletes these users and their Secrets: ${list("users")}.`),
  warning(
    `${OLD}.auth.enabled && ${has("withdrawn")}`,
    `This change withdraws a grant from the EtcdUsers in these namespaces: ${list("withdrawn")}.`,
  ),
  warning(has("services"), `This change deletes these Services: ${list("services")}.`),
];

const warn = (name: string, resource: string, operation: string, spec: object): object[] =>
  boundPolicy(
    name,
    { apiGroups: [GROUP], resources: [resource], operations: [operation] },
    { failurePolicy: "Ignore", ...spec },
    { validationActions: ["Warn"] },
  );

const matchConditions = [{ name: "spec-changed", expression: "object.spec != oldObject.spec" }];

export const CHANGE_POLICIES = [
  ...warn(CHANGE_POLICY, "etcdclusters", "UPDATE", { matchConditions, variables, validations }),
  ...warn(`${CHANGE_POLICY}.restores`, "etcdrestores", "CREATE", {
    validations: [
      warning(
        "true",
        "This restore replaces all data of {object.spec.clusterName}, with an outage. Everything that was written after its source is lost.",
      ),
    ],
  }),
  ...warn(`${CHANGE_POLICY}.key-restores`, "etcdkeyrestores", "CREATE", {
    validations: [
      warning(
        "!object.spec.dryRun",
        "This restore overwrites and deletes keys of {object.spec.clusterName} under spec.prefix. To count them first, set spec.dryRun.",
      ),
    ],
  }),
];
