/** Gathers the facts from Kubernetes and from the members themselves, so that neither the operator nor a quorum is needed. */
import { z } from "zod";
import { FLAPPING } from "../../api/health.js";
import { CONTAINER, LABELS } from "../../api/names.js";
import { isOwnState, type MemberStatus } from "../../api/status.js";
import type { KubeObject } from "../../kube/kinds.js";
import { parseStatus, scopeFlags, type Context } from "../context.js";
import type { Kubectl } from "../kubectl.js";
import { readPodFacts } from "../pod-facts.js";
import type { Deadline } from "./deadline.js";
import { countElections } from "./elections.js";
import type { Facts, MemberFacts } from "./facts.js";
import { measureMember } from "./measure.js";

/** The list of Pods must leave this much time for the members. */
const MEMBERS_MS = 7000;
const LOG_LINES = 5000;
/** Several times a Lease's duration, since this machine's clock may be off. */
const ABANDONED_MS = 90_000;

const Stopped = z.object({ replicas: z.literal(0) });
const Lease = z.object({ spec: z.object({ holderIdentity: z.string().min(1), renewTime: z.string() }) });

const isRunByOthers = (status: MemberStatus | undefined): boolean => status !== undefined && !isOwnState(status.state);

/** Each read that fails is noted in `unread`, and the others go on. */
class Collector {
  readonly unread: string[] = [];

  constructor(
    private readonly kubectl: Kubectl,
    private readonly cluster: KubeObject,
    private readonly deadline: Deadline,
  ) {}

  async members(): Promise<MemberFacts[]> {
    const selector = `--selector=${LABELS.cluster}=${this.cluster.metadata.name}`;
    const pods = await this.attempt("The Pods", (kubectl) => kubectl.list("pods", selector), MEMBERS_MS);
    const statuses = parseStatus(this.cluster)?.members ?? [];
    const names = new Set([...statuses.map(({ name }) => name), ...(pods ?? []).map(({ metadata }) => metadata.name)]);
    return Promise.all([...names].map((name) => this.member(name, statuses, pods)));
  }

  /** Few people may list Leases everywhere, and the members are measured anyway, so a refusal is not noted. */
  async abandonedLease(): Promise<string | undefined> {
    const name = parseStatus(this.cluster)?.operator?.lease;
    if (!name) return undefined;
    const leases = await this.kubectl
      .until(this.deadline.signal())
      .list("leases.coordination.k8s.io", "--all-namespaces", `--field-selector=metadata.name=${name}`)
      .catch(() => []);
    const isHeld = (lease: KubeObject): boolean =>
      Date.now() - Date.parse(Lease.safeParse(lease).data?.spec.renewTime ?? "") < ABANDONED_MS;
    return leases.some(isHeld) ? undefined : leases[0] && `${leases[0].metadata.namespace}/${name}`;
  }

  private async member(name: string, statuses: MemberStatus[], pods: KubeObject[] | undefined): Promise<MemberFacts> {
    const status = statuses.find((each) => each.name === name);
    const object = pods?.find(({ metadata }) => metadata.name === name);
    const pod = object && readPodFacts(object);
    const known = {
      name,
      status,
      pod,
      isVoter: status?.memberJoined ?? object?.metadata.labels[LABELS.role] !== "learner",
    };
    if (!pod && isRunByOthers(status))
      return { ...known, reading: { kind: "Unread", cause: "quorate does not run this member" } };
    const cause = pods && !pod ? "it has no Pod" : pod?.notRunning;
    if (cause) return { ...known, reading: { kind: "NotRunning", cause } };
    const logs = ["logs", name, `--container=${CONTAINER}`, `--since=${FLAPPING.ms / 1000}s`, `--tail=${LOG_LINES}`];
    const [reading, elections] = await Promise.all([
      measureMember(this.kubectl, { namespace: this.cluster.metadata.namespace, name }, this.deadline),
      this.attempt(`The log of ${name}`, (kubectl) => kubectl.run(logs).then(countElections)),
    ]);
    return { ...known, reading, elections };
  }

  private attempt<T>(what: string, read: (kubectl: Kubectl) => Promise<T>, spareMs = 0): Promise<T | undefined> {
    const deadline = this.deadline.earlier(spareMs);
    return read(this.kubectl.until(deadline.signal())).catch(
      (error: unknown) => void this.unread.push(`${what}: ${deadline.explain(error)}`),
    );
  }
}

export async function collectFacts(context: Context, cluster: KubeObject, deadline: Deadline): Promise<Facts> {
  const collector = new Collector(context.kubectl.in(cluster.metadata.namespace), cluster, deadline);
  const [members, abandonedLease] = await Promise.all([collector.members(), collector.abandonedLease()]);
  const unmeasured = members.flatMap(({ name, status, reading }) =>
    reading.kind === "Unread" && status?.state !== "Remote" ? `The metrics of ${name}: ${reading.cause}` : [],
  );
  return {
    now: Date.now(),
    cluster,
    scope: scopeFlags(context, cluster),
    isStopped: Stopped.safeParse(cluster.spec).success,
    members,
    abandonedLease,
    unread: [...unmeasured, ...collector.unread.sort()],
  };
}
