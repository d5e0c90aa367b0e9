/** The admission policies that refuse what would take an adopted etcd away from its clients. */
import { ADOPTED_BY_LABEL, type Adoption } from "../../src/api/adoption.js";
import { ANNOTATIONS, API_VERSION, GROUP, KIND } from "../../src/api/names.js";
import { boundPolicy } from "./admission.js";

const CUTOVER = JSON.stringify({ stage: "CuttingOver" } satisfies Partial<Adoption>).slice(1, -1);
const isInCutover = (cluster: string): string =>
  `${cluster}.metadata.?annotations[?"${ANNOTATIONS.adoption}"].orValue("").contains('${CUTOVER}')`;

const isAdopted = (service: string): string => `${service}.metadata.?labels[?"${ADOPTED_BY_LABEL}"].hasValue()`;

export const ADOPTION_POLICIES = [
  // Both of these deletions stop quorate's Pods at once, before any finalizer can remove their members.
  ...boundPolicy(
    "cutover-namespace",
    { apiGroups: [""], resources: ["namespaces"], operations: ["DELETE"] },
    {
      // Without the CRD there is no adoption, and namespaces must still be deletable.
      failurePolicy: "Ignore",
      paramKind: { apiVersion: API_VERSION, kind: KIND },
      validations: [
        {
          expression: `!${isInCutover("params")}`,
          messageExpression: `"the EtcdCluster " + params.metadata.name + " is in the cutover of an adoption, and the source needs its members for a quorum: delete that EtcdCluster first, or wait for the cutover to end"`,
          reason: "Forbidden",
        },
      ],
    },
    { paramRef: { selector: {}, parameterNotFoundAction: "Allow" } },
  ),
  ...boundPolicy(
    "cutover-cascade",
    { apiGroups: [GROUP], resources: ["etcdclusters"], operations: ["DELETE"] },
    {
      validations: [
        {
          expression: `!${isInCutover("oldObject")} || dyn(request.options).?propagationPolicy.orValue("") != "Foreground"`,
          message:
            "the cutover of an adoption is under way, and a foreground deletion would stop members that the source needs for a quorum: delete with --cascade=background",
          reason: "Forbidden",
        },
      ],
    },
  ),
  // The source's Helm release, GitOps application or operator still takes this Service for its own.
  ...boundPolicy(
    "adopted-service",
    { apiGroups: [""], resources: ["services"], operations: ["UPDATE", "DELETE"] },
    {
      matchConditions: [{ name: "adopted", expression: isAdopted("oldObject") }],
      validations: [
        {
          expression: `object == null ? namespaceObject.status.phase == "Terminating" : !${isAdopted("object")} || object.spec.?selector == oldObject.spec.?selector`,
          messageExpression: `"the Service " + request.name + " leads clients to the EtcdCluster " + oldObject.metadata.labels["${ADOPTED_BY_LABEL}"] + ", and deleting it or changing its selector cuts them off. Take it out of the old manifests. Once no client uses it, release it with: kubectl -n " + request.namespace + " label service " + request.name + " ${ADOPTED_BY_LABEL}-"`,
          reason: "Forbidden",
        },
      ],
    },
    { matchResources: { objectSelector: { matchExpressions: [{ key: ADOPTED_BY_LABEL, operator: "Exists" }] } } },
  ),
];
