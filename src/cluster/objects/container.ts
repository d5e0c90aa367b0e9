/** What lets a Pod pass the `restricted` level of Pod Security. */
import type { V1PodSecurityContext, V1SecurityContext } from "@kubernetes/client-node";
import type { Template } from "../../api/spec.js";

const NON_ROOT = 65532;

/** `assignsIDs` is for a platform that refuses a Pod that names its user, and gives it one. */
export function podConfinement({ securityContext }: Template["pod"], assignsIDs: boolean): V1PodSecurityContext {
  return {
    runAsNonRoot: true,
    ...(assignsIDs ? {} : { runAsUser: NON_ROOT, runAsGroup: NON_ROOT, fsGroup: NON_ROOT }),
    fsGroupChangePolicy: "OnRootMismatch",
    seccompProfile: { type: "RuntimeDefault" },
    ...securityContext,
  };
}

export function containerConfinement({ containerSecurityContext }: Template["pod"]): V1SecurityContext {
  return {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    readOnlyRootFilesystem: true,
    ...containerSecurityContext,
  };
}

export const VOLUME_PATH = "/var/lib/etcd";

/** The kubelet expands $(NAME) in arguments and variables, and reads $$ as one $. */
export const literal = (text: string): string => text.replaceAll("$", () => "$$");
