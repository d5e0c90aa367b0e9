/** What the caches do not hold: why a Pod or claim is in trouble, and the Secrets that a spec names. */
import { digest } from "../../api/digest.js";
import { CONTAINER } from "../../api/names.js";
import { exitReasonIn, hasEnded, inboundPeersIn, memberIDIn } from "../../etcd/log.js";
import type { KubeApi } from "../../kube/api.js";
import { eventsAbout, type Event } from "../../kube/events.js";
import type { KubeObject } from "../../kube/kinds.js";
import type { Claim, Cluster, Exit, Pod } from "../facts.js";
import { cachedLookup } from "./lookups.js";
import type { Nodes } from "./nodes.js";

/** A Pod this young is not asked why it has not started. */
const STARTING_MS = 5000;
/** A provisioner that has said nothing for this long may not exist. */
const PROVISIONING_MS = 8000;
const LOG_MS = 2000;
/** To wait longer for a learner's log would gain nothing over doing without it. */
const LEARNER_LOG_MS = 1000;

export class Details {
  private readonly events = cachedLookup<Event[]>({ ttl: 1000 });
  private readonly logs = cachedLookup<string>({ ttl: 60_000 });
  private readonly inboundPeers = cachedLookup<string[]>({ ttl: 1, failureTTL: 10_000 });
  private readonly secrets = cachedLookup<{ secret?: KubeObject; problem?: string }>({ ttl: 2000 });

  constructor(
    private readonly api: KubeApi,
    readonly nodes: Nodes,
  ) {}

  async ofPod(namespace: string, pod: Pod): Promise<Pod> {
    const { node, container } = pod;
    const [known, event, exit] = await Promise.all([
      node && this.nodes.get(node.name),
      this.eventOf(namespace, pod),
      container.exit && this.exitOf(namespace, pod, container.exit),
    ]);
    return {
      ...pod,
      node: known ?? node,
      event,
      container: { ...container, exit },
    };
  }

  async ofClaim(namespace: string, claim: Claim, pod: Pod | undefined): Promise<Claim> {
    const age = Date.now() - (pod?.createdAt ?? Infinity);
    if (claim.phase !== "Pending" || age < STARTING_MS / 2) return claim;
    const events = await this.eventsAbout(namespace, claim.uid);
    const isTelling = ({ reason }: Event): boolean => age > PROVISIONING_MS && !reason.startsWith("WaitFor");
    return {
      ...claim,
      warning: (events.findLast(({ type }) => type === "Warning") ?? events.findLast(isTelling))?.message,
    };
  }

  /** Who has dialled the member in that Pod. */
  inboundPeersOf(namespace: string, { name, uid }: Pod): Promise<string[] | undefined> {
    const query = { container: CONTAINER, tailLines: 200, limitBytes: 200_000 };
    return this.inboundPeers(uid, async () =>
      inboundPeersIn(await this.api.log(namespace, name, query, LEARNER_LOG_MS)),
    );
  }

  /** Changes when any pull Secret of the spec does. */
  async pullSecretsOf({ namespace, spec }: Cluster): Promise<string> {
    const names = spec.podTemplate?.spec?.imagePullSecrets ?? [];
    const secrets = await Promise.all(names.map(({ name }) => this.secret(namespace, name)));
    return secrets.length > 0 ? digest(secrets.map(({ secret }) => secret?.metadata.resourceVersion ?? "")) : "";
  }

  /** A Secret that is not ours, and so in no cache. */
  async secret(namespace: string, name: string): Promise<{ secret?: KubeObject; problem?: string }> {
    const found = await this.secrets(`${namespace}/${name}`, async () => {
      const secret = await this.api.get({ kind: "Secret", namespace, name });
      return secret ? { secret } : { problem: "does not exist" };
    });
    return found ?? { problem: "cannot be read" };
  }

  private async eventsAbout(namespace: string, uid: string): Promise<Event[]> {
    return (await this.events(uid, () => eventsAbout(this.api, namespace, uid))) ?? [];
  }

  private async eventOf(namespace: string, { uid, container, createdAt, deleteBy }: Pod): Promise<Pod["event"]> {
    const isBeingMade = ["ContainerCreating", "PodInitializing"].includes(container.waiting?.reason ?? "");
    if (!isBeingMade || deleteBy || Date.now() - createdAt < STARTING_MS) return undefined;
    const last = (await this.eventsAbout(namespace, uid)).findLast(({ reason }) => !reason.includes("Schedul"));
    return last && { reason: last.reason, message: last.message };
  }

  /** A Pod's status holds only the last 2 KiB of the log, and a stack trace is longer than that. */
  private async exitOf(namespace: string, { name, uid, container, deleteBy }: Pod, exit: Exit): Promise<Exit> {
    if (exit.code === 137 || deleteBy) return exit;
    const query = {
      container: CONTAINER,
      tailLines: 2000,
      limitBytes: 2_000_000,
      previous: container.waiting !== undefined,
    };
    const log = await this.logs(`${uid}/${exit.at}`, () => this.api.log(namespace, name, query, LOG_MS));
    if (!log) return exit;
    // The kubelet may have started the next run already, whose log has no end yet.
    return { ...exit, ...(hasEnded(log) && exitReasonIn(log)), memberID: memberIDIn(log) };
  }
}
