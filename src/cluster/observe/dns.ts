/**
 * Tells whether cluster DNS serves the name of a new Service yet, without looking up that name. CoreDNS caches a miss
 * for 30 s, so a lookup that comes too early would keep the members from resolving it.
 */
import { Resolver } from "node:dns/promises";
import { setTimeout as pause } from "node:timers/promises";
import { serviceHost } from "../../api/names.js";
import type { KubeObject } from "../../kube/kinds.js";
import { cachedLookup } from "./lookups.js";

export interface ServiceDNS {
  /** `siblings` are the cluster's Services. The result is false if the operator has no access to cluster DNS. */
  isPending: (service: KubeObject, siblings: KubeObject[]) => Promise<boolean>;
}

export type DNSAnswer = "Exists" | "Missing" | "NoResponse";
export type DNSQuery = (name: string, type: string) => Promise<DNSAnswer>;

/**
 * The SRV names of a Service's ports appear together with its own name. CoreDNS caches by name and type, so each
 * round asks for a pair that has not been asked for yet. TXT is left out, because CoreDNS 1.8 never reports a miss for it.
 */
const QUESTIONS = ["SRV", "A", "AAAA", "MX", "NAPTR", "CAA", "CNAME"].flatMap((type) =>
  ["peer", "client"].map((port) => ({ port, type })),
);
/** The pause after each round. They add up to less than LIMIT_MS. */
const PAUSES_MS = [50, 100, 200, 400, 750, 1000, 1500, 2000, 3000, 3000, 4000, 4000, 4000];
const LIMIT_MS = 25_000;
/** Each query has its own source port, so the queries of one round are spread over the replicas of CoreDNS. */
const QUERIES_PER_ROUND = 6;
const QUERY_TIMEOUT_MS = 500;
/** A reconcile waits this long for the result, which is enough when DNS is up to date. */
const RECONCILE_WAIT_MS = 50;
/** A Service of this age is assumed to be in DNS. */
const SETTLED_MS = 60_000;

export async function queryDNS(name: string, type: string, servers?: string[]): Promise<DNSAnswer> {
  const resolver = new Resolver({ timeout: QUERY_TIMEOUT_MS, tries: 1 });
  if (servers) resolver.setServers(servers);
  try {
    await resolver.resolve(name, type);
    return "Exists";
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // ENODATA means that the name exists and has no record of this type.
    if (code === "ENODATA") return "Exists";
    return code === "ENOTFOUND" ? "Missing" : "NoResponse";
  }
}

const isSettled = ({ metadata }: KubeObject): boolean =>
  Date.now() - Date.parse(metadata.creationTimestamp ?? "") > SETTLED_MS;

export class ClusterDNS implements ServiceDNS {
  /** By the UID of the Service. */
  private readonly waits = cachedLookup<void>({ ttl: 2 * SETTLED_MS });

  constructor(
    private readonly domain: string,
    private readonly query: DNSQuery = queryDNS,
    private readonly sleep: (ms: number) => Promise<void> = (ms) => pause(ms, undefined, { ref: false }),
  ) {}

  async isPending(service: KubeObject, siblings: KubeObject[]): Promise<boolean> {
    if (isSettled(service)) return false;
    const served = this.waits(service.metadata.uid, () => this.waitUntilServed(service, siblings));
    return Promise.race([served.then(() => false), pause(RECONCILE_WAIT_MS, true)]);
  }

  private async waitUntilServed(service: KubeObject, siblings: KubeObject[]): Promise<void> {
    const deadline = Date.now() + LIMIT_MS;
    if (!(await this.isClusterDNS(siblings))) return;
    for (const [round, { port, type }] of QUESTIONS.entries()) {
      const name = this.portName(port, service.metadata);
      const answers = await Promise.all(Array.from({ length: QUERIES_PER_ROUND }, () => this.query(name, type)));
      const isServed = answers.includes("Exists") && !answers.includes("Missing");
      const ms = PAUSES_MS[round];
      if (isServed || ms === undefined || Date.now() + ms > deadline) return;
      await this.sleep(ms);
    }
  }

  /**
   * Outside Kubernetes, or with the wrong cluster domain, every name is missing, and waiting would only delay the join.
   * An older Service of the cluster is the best test, since every Kubernetes cluster has the Service `kubernetes`.
   */
  private async isClusterDNS(siblings: KubeObject[]): Promise<boolean> {
    const known = siblings.find(isSettled);
    const name = known
      ? this.portName("client", known.metadata)
      : this.portName("https", { name: "kubernetes", namespace: "default" });
    return (await this.query(name, "SRV")) === "Exists";
  }

  private portName(port: string, { name, namespace = "" }: { name: string; namespace?: string }): string {
    return `_${port}._tcp.${serviceHost(name, namespace)}.${this.domain}`;
  }
}
