/** Reads what the caches lack: why a Pod or PVC is failing, and the Secrets that a spec names. */
import { digest } from "../../api/digest.js";
import { CONTAINER } from "../../api/names.js";
import { parseExitReason, includesExit, parseInboundPeers, parseMemberID } from "../../etcd/log.js";
import type { KubeApi } from "../../kube/api.js";
import { eventsAbout, type Event } from "../../kube/events.js";
import type { KubeObject } from "../../kube/kinds.js";
import type { PVC, Cluster, Exit, Pod } from "../facts.js";
import { cachedLookup } from "./lookups.js";
import type { Nodes } from "./nodes.js";

/** The events of a Pod that is younger than this are not read. */
const STARTING_MS = 5000;
/** If a PVC is still pending after this long without a warning, its provisioner may not exist. */
const UNANSWERED_MS = 8000;
/** A provisioner that has reported that it is at work gets this long. */
const PROVISIONING_MS = 120_000;
const LOG_MS = 2000;
const SIGKILL_EXIT_CODE = 137;
/** Waiting longer for a learner's log would be no faster than promoting without it. */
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

  async withPodDetails(namespace: string, pod: Pod): Promise<Pod> {
    const { node, container } = pod;
    const [known, event, exit] = await Promise.all([
      node && this.nodes.get(node.name),
      this.startupEvent(namespace, pod),
      container.exit && this.withExitCause(namespace, pod, container.exit),
    ]);
    return {
      ...pod,
      node: known ?? node,
      event,
      container: { ...container, exit },
    };
  }

  async withPVCDetails(namespace: string, pvc: PVC, pod: Pod | undefined): Promise<PVC> {
    if (pvc.expansion ?? pvc.modification) {
      const isAboutChange = ({ type, reason }: Event): boolean =>
        type === "Warning" && /Resiz|Expand|Modif/.test(reason);
      return { ...pvc, warning: (await this.eventsAbout(namespace, pvc.uid)).findLast(isAboutChange)?.message };
    }
    const age = Date.now() - (pod?.createdAt ?? Infinity);
    if (pvc.phase !== "Pending" || age < STARTING_MS / 2) return pvc;
    const events = await this.eventsAbout(namespace, pvc.uid);
    const patience = events.some(({ reason }) => reason === "Provisioning") ? PROVISIONING_MS : UNANSWERED_MS;
    const isInformative = ({ reason }: Event): boolean => age > patience && !reason.startsWith("WaitFor");
    return {
      ...pvc,
      warning: (events.findLast(({ type }) => type === "Warning") ?? events.findLast(isInformative))?.message,
    };
  }

  /** Returns the IDs of the peers that have connected to the member in this Pod. */
  readInboundPeers(namespace: string, { name, uid }: Pod): Promise<string[] | undefined> {
    const query = { container: CONTAINER, tailLines: 200, limitBytes: 200_000 };
    return this.inboundPeers(uid, async () =>
      parseInboundPeers(await this.api.log(namespace, name, query, LEARNER_LOG_MS)),
    );
  }

  /** A digest that changes whenever one of the spec's pull Secrets changes. */
  async pullSecretsDigest({ namespace, spec }: Cluster): Promise<string> {
    const names = spec.podTemplate?.spec?.imagePullSecrets ?? [];
    const secrets = await Promise.all(names.map(({ name }) => this.secret(namespace, name)));
    return secrets.length > 0 ? digest(secrets.map(({ secret }) => secret?.metadata.resourceVersion ?? "")) : "";
  }

  /** Reads a Secret that quorate does not own, and that no informer caches. */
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

  private async startupEvent(namespace: string, { uid, container, createdAt, deleteBy }: Pod): Promise<Pod["event"]> {
    const isBeingCreated = ["ContainerCreating", "PodInitializing"].includes(container.waiting?.reason ?? "");
    if (!isBeingCreated || deleteBy || Date.now() - createdAt < STARTING_MS) return undefined;
    const last = (await this.eventsAbout(namespace, uid)).findLast(({ reason }) => !reason.includes("Schedul"));
    return last && { reason: last.reason, message: last.message };
  }

  /**
   * Reads the cause from the log: a Pod's status has only the last 2 KiB of it, and a stack trace is longer than that.
   */
  private async withExitCause(namespace: string, { name, uid, container, deleteBy }: Pod, exit: Exit): Promise<Exit> {
    if (exit.code === SIGKILL_EXIT_CODE || deleteBy) return exit;
    const query = {
      container: CONTAINER,
      tailLines: 2000,
      limitBytes: 2_000_000,
      previous: container.waiting !== undefined,
    };
    const log = await this.logs(`${uid}/${exit.at}`, () => this.api.log(namespace, name, query, LOG_MS));
    if (!log) return exit;
    // The kubelet may have restarted the container already. The log is then that of the new process, and has no exit.
    return { ...exit, ...(includesExit(log) && parseExitReason(log)), memberID: parseMemberID(log) };
  }
}
