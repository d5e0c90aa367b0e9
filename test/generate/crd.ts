import { GROUP, KIND, MAX_CLUSTER_NAME } from "../../src/api/names.js";
import { Spec } from "../../src/api/spec.js";
import { Status } from "../../src/api/status.js";
import { schemaOf } from "./schema.js";

const COLUMNS = { Ready: "ready", Version: "version", Leader: "leader", Phase: "phase", Reason: "reason" };

const openAPIV3Schema = {
  type: "object",
  description: "An etcd cluster whose membership quorate keeps right.",
  "x-kubernetes-validations": [
    {
      rule: `self.metadata.name.size() <= ${MAX_CLUSTER_NAME}`,
      message: `metadata.name must have at most ${MAX_CLUSTER_NAME} characters, so that the names of its Services fit`,
    },
    {
      rule: "self.metadata.name.matches('^[a-z][-a-z0-9]*$')",
      message: "metadata.name must start with a letter and have no dots, as the names of its Services must",
    },
  ],
  properties: {
    apiVersion: { type: "string" },
    kind: { type: "string" },
    metadata: { type: "object" },
    spec: { description: "What is wanted. `{}` is enough.", default: {}, ...schemaOf(Spec) },
    status: { description: "What quorate sees. It may be erased at any time.", ...schemaOf(Status.partial()) },
  },
};

export const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `etcdclusters.${GROUP}` },
  spec: {
    group: GROUP,
    names: {
      kind: KIND,
      listKind: `${KIND}List`,
      plural: "etcdclusters",
      singular: "etcdcluster",
      shortNames: ["etcd"],
    },
    scope: "Namespaced",
    versions: [
      {
        name: "v1alpha1",
        served: true,
        storage: true,
        subresources: {
          status: {},
          scale: {
            specReplicasPath: ".spec.replicas",
            statusReplicasPath: ".status.replicas",
            labelSelectorPath: ".status.selector",
          },
        },
        additionalPrinterColumns: [
          ...Object.entries(COLUMNS).map(([name, field]) => ({ name, type: "string", jsonPath: `.status.${field}` })),
          { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
        ],
        schema: { openAPIV3Schema },
      },
    ],
  },
};
