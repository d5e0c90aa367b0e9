/** Determines which Kubernetes cluster a command acts on. */
import { flagValue, type Arguments } from "./arguments.js";
import { shellWord, type Context } from "./context.js";
import { Kubectl } from "./kubectl.js";

/** The context is read once and then fixed, because another terminal may switch it while a command runs. */
export function connect(parsed: Arguments, context: string): Context {
  const { kubectlFlags: flags } = parsed;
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
