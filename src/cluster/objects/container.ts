/** Settings that the Pods of members and of Jobs share, such as those for the `restricted` level of Pod Security. */
import type { V1PodSecurityContext, V1PodSpec, V1SecurityContext } from "@kubernetes/client-node";
import type { MemberPodSpec, PodSpec } from "../../api/pod-template.js";

const NON_ROOT = 65532;

/** `assignsIDs` is for platforms such as OpenShift, which assign user IDs and refuse a Pod that sets its own. */
export function podSecurityContext({ securityContext }: PodSpec, assignsIDs: boolean): V1PodSecurityContext {
  return {
    runAsNonRoot: true,
    ...(assignsIDs ? {} : { runAsUser: NON_ROOT, runAsGroup: NON_ROOT, fsGroup: NON_ROOT }),
    fsGroupChangePolicy: "OnRootMismatch",
    seccompProfile: { type: "RuntimeDefault" },
    ...securityContext,
  };
}

export function restrictedContainerContext({ containerSecurityContext }: PodSpec): V1SecurityContext {
  return {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    readOnlyRootFilesystem: true,
    ...containerSecurityContext,
  };
}

/** The fields of the user's Pod template that are copied unchanged. */
export function copiedPodFields(pod: MemberPodSpec): Partial<V1PodSpec> {
  const own = ["env", "containerSecurityContext", "volumeMounts", "containers", "initContainers", "volumes"];
  return Object.fromEntries(Object.entries(pod).filter(([field]) => !own.includes(field)));
}

/** A cast is enough, because the API server validates the user's entries in a dry run before any Pod gets them. */
export const castList = <Item>(items: object[] = []): Item[] => items as Item[];

/** The kubelet expands $(NAME) in arguments and variables, and reads $$ as one $. */
export const literal = (text: string): string => text.replaceAll("$", () => "$$");
