/** Determines which Kubernetes cluster a command acts on. */
import type { Arguments } from "./arguments.js";
import { shellWord, type Context } from "./context.js";
import { Kubectl } from "./kubectl.js";

const flagValue = (flags: string[], name: string): string | undefined =>
  flags.findLast((flag) => flag.startsWith(`--${name}=`))?.slice(name.length + 3);

/** The context is read once and then fixed, because another terminal may switch it while a command runs. */
export async function connect(parsed: Arguments): Promise<Context> {
  const { kubectlFlags: flags } = parsed;
  // This fails if there is no kubeconfig, as in a Pod.
  const current = (): Promise<string> => new Kubectl(flags).run(["config", "current-context"]).catch(() => "");
  const context = flagValue(flags, "context") || (await current()).trim();
  const given = (names: string[]): string[] =>
    names.flatMap((name) => {
      const value = flagValue(flags, name);
      return value ? `--${name}=${shellWord(value)}` : [];
    });
  return {
    ...parsed,
    kubectl: new Kubectl(context ? [...flags, `--context=${context}`] : flags),
    place: [context ? `context ${context}` : "no context", ...given(["cluster", "server"])].join(", "),
    placeFlags: given(["kubeconfig", "context", "cluster", "server"]),
  };
}
