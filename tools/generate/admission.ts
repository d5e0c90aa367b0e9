/** The manifests of one ValidatingAdmissionPolicy and its binding. */
import { GROUP } from "../../src/api/names.js";

/** Clusters outlive the operator, and so does all that defines and guards them. */
export const KEPT = { "helm.sh/resource-policy": "keep" };

interface Requests {
  apiGroups: string[];
  resources: string[];
  operations: string[];
}

export function boundPolicy(name: string, requests: Requests, spec: object, binding: object = {}): object[] {
  const [apiVersion, metadata] = ["admissionregistration.k8s.io/v1", { name: `${name}.${GROUP}`, annotations: KEPT }];
  const { apiGroups, resources, operations } = requests;
  const resourceRules = [{ apiGroups, apiVersions: ["*"], resources, operations, scope: "*" }];
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec: { matchConstraints: { resourceRules }, ...spec } },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata,
      spec: { policyName: metadata.name, validationActions: ["Deny"], ...binding },
    },
  ];
}
