/** The revision that the spec asks for, or why the cluster cannot have it. */
import { problemsOf } from "../api/checks.js";
import { oncePerObject } from "../api/once.js";
import type { Spec } from "../api/spec.js";
import { digest } from "./digest.js";
import type { Cluster } from "./facts.js";
import type { Observation } from "./observation.js";
import { mebibytes, quotaOf } from "./space.js";
import { revisionOf, type Revision } from "./revision.js";
import { minorOf, pathProblem } from "./version.js";
import { templateOf } from "../api/template.js";
import { restartOf } from "./requests.js";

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

type Known = Pick<Observation, "cluster" | "ledger" | "members" | "good" | "quotaFollowsVolume">;

/** One member with too small a quota stops the writes of all. */
function quotaProblem(known: Known, { template }: Revision): string | undefined {
  const [quota, { good, members }] = [quotaOf(known, template), known];
  const used = Math.max(0, ...members.map(({ clocks }) => clocks.dbSize ?? 0));
  return good && quota < quotaOf(known, good.template) && quota < used
    ? `spec.maintenance.quota or spec.storage.size leaves a quota of ${mebibytes(quota)}, and the database's file is larger`
    : undefined;
}

export function wantedOf(known: Known): Pick<Observation, "wanted" | "problems"> {
  const { cluster, ledger, members, good } = known;
  const problems = problemsIn(cluster.spec);
  if (problems.length > 0) return { problems };
  const restart = restartOf(cluster.requests, ledger) ?? good?.template.restart;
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
      : (origins.map((from) => pathProblem(from, to)).find(Boolean) ??
        downgradeProblem(wanted, good) ??
        quotaProblem(known, wanted));
  return problem ? { problems: [problem] } : { wanted, problems };
}
