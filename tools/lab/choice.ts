import { obstacle, startLab, type Lab } from "./lab.js";
import { CPU_IN_LAB, installOperator } from "./operator.js";
import { withProgress } from "./progress.js";

export interface Kubernetes {
  /** Undefined on a cluster of the user's own. */
  lab?: Lab;
  inside: (command: string[]) => string[];
}

export const USE_KUBECONFIG = "--use-kubeconfig";

/** Ends the program with one sentence if there is no Kubernetes that it may use. */
export function requireKubernetes(): void {
  const missing = process.env.KUBECONFIG
    ? undefined
    : `${USE_KUBECONFIG} needs KUBECONFIG to name a throw-away cluster.`;
  const refusal = process.argv.includes(USE_KUBECONFIG) ? missing : obstacle();
  if (!refusal) return;
  console.error(refusal);
  process.exit(2);
}

/** The lab, or only on request the cluster of KUBECONFIG, with the operator installed. */
export async function kubernetesWithOperator(): Promise<Kubernetes> {
  requireKubernetes();
  const lab = process.argv.includes(USE_KUBECONFIG) ? undefined : await startLab();
  const inside = (command: string[]): string[] => lab?.inside(command) ?? command;
  await withProgress("Installing the operator: kubectl apply -k deploy", () =>
    installOperator(inside(["kubectl"]), lab && CPU_IN_LAB),
  ).catch(async (error: unknown) => {
    await lab?.stop();
    throw error;
  });
  return { lab, inside };
}
