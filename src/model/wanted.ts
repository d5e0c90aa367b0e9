/** The revision that the spec asks for, or why the cluster cannot have it. */
import { problemsOf, templateOf } from "../api/checks.js";
import type { Ledger } from "../api/ledger.js";
import { oncePerObject } from "../api/once.js";
import type { Spec } from "../api/spec.js";
import { digest } from "./digest.js";
import type { Cluster } from "./facts.js";
import type { Member } from "./member.js";
import { revisionOf, type Revision } from "./revision.js";
import { minorOf, pathProblem } from "./version.js";

const problemsIn = oncePerObject(problemsOf);
const lastRevisions = new WeakMap<Spec, Revision>();

function revisionOfSpec({ name, spec }: Cluster, restart: string | undefined): Revision {
  const last = lastRevisions.get(spec);
  const revision = last && last.template.restart === restart ? last : revisionOf(name, templateOf(spec, restart));
  lastRevisions.set(spec, revision);
  return revision;
}

/** A downgrade happens in place, and new storage takes new members. */
function downgradeProblem({ template }: Revision, good?: Revision): string | undefined {
  if (!good || minorOf(template.version) >= minorOf(good.template.version)) return undefined;
  const isSame = digest(template.storage) === digest(good.template.storage);
  return isSame
    ? undefined
    : "spec.storage cannot change while spec.version goes back a minor; change one after the other";
}

export function wantedOf(
  cluster: Cluster,
  ledger: Ledger,
  members: Member[],
  good?: Revision,
): { wanted?: Revision; problems: string[] } {
  const problems = problemsIn(cluster.spec);
  if (problems.length > 0) return { problems };
  // Taking the annotation off again is no request to restart.
  const restart = cluster.requests.restart ?? ledger.acted.restart ?? good?.template.restart;
  const wanted = revisionOfSpec(cluster, restart);
  if (!ledger.clusterID) return { wanted, problems };
  const to = wanted.template.version;
  const running = members
    .filter(({ isVoter }) => isVoter)
    .flatMap((m) => m.answer?.version ?? m.revision?.template.version ?? []);
  const origins = [...(good ? [good.template.version] : []), ...running.filter((from) => minorOf(from) < minorOf(to))];
  const problem =
    wanted.name === good?.name
      ? undefined
      : (origins.map((from) => pathProblem(from, to)).find(Boolean) ?? downgradeProblem(wanted, good));
  return problem ? { problems: [problem] } : { wanted, problems };
}
