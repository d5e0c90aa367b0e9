/**
 * The floor: the operator's calls and Pods, each the moment that etcd and Kubernetes take it. It keeps no stored state,
 * writes no status, checks nothing and survives no fault.
 */
import { ANNOTATIONS, LABELS, PORTS, serviceHost } from "../../src/api/names.js";
import { specTemplate } from "../../src/api/template.js";
import { assemble } from "../../src/cluster/assemble.js";
import { keptMetadata } from "../../src/cluster/objects/metadata.js";
import { KEYS, wantedSecrets, type SecretOrder } from "../../src/cluster/objects/secret.js";
import { clientServiceManifests, memberServiceManifest } from "../../src/cluster/objects/service.js";
import { parseCluster } from "../../src/cluster/observe/cluster.js";
import { MemberClient } from "../../src/etcd/client.js";
import { createAuthority, issueLeaf } from "../../src/features/certificates/issue.js";
import { objectRef } from "../../src/kube/api.js";
import { KubeObject, type Kind } from "../../src/kube/kinds.js";
import { defaultAddress } from "../../src/member/facts/address.js";
import { initialClusterAnnotations } from "../../src/member/objects/initial-cluster.js";
import { podManifest } from "../../src/member/objects/pod.js";
import { pvcManifest } from "../../src/member/objects/pvc.js";
import { NO_MEMORY } from "../../src/plan/memory.js";
import type { InitialCluster, PodOrder } from "../../src/plan/step.js";
import { templateQuota } from "../../src/revision/quota.js";
import { namedRevision } from "../../src/revision/revision.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { api } from "../../test/e2e/support/kube.js";
import { DOMAIN } from "../lab/network.js";
import { until } from "../lab/until.js";
import type { Contender } from "./contender.js";

export const soon = <T>(what: string, look: () => T | Promise<T>) => until(what, look, { everyMs: 25 });
const make = (kind: Kind, object: any) =>
  api.create(kind, { ...object, metadata: { ...object.metadata, ownerReferences: [] } });

export class Floor implements Contender {
  protected cluster: any;
  private revision: any;
  private authorities: any;
  private credentials: any;
  private next = 0;
  protected readonly ids = new Map<string, string>();
  private readonly clients = new Map<string, MemberClient>();

  constructor(protected readonly seen: TestCluster) {}

  async create(spec: object) {
    const { namespace, name } = this.seen;
    this.cluster = parseCluster(KubeObject.parse({ metadata: { namespace, name }, spec }));
    this.revision = namedRevision(name, specTemplate(this.cluster.spec));
    this.authorities = { client: await createAuthority("client"), peer: await createAuthority("peer") };
    const [bootstrapMember = "", ...others] = this.newNames(this.cluster.spec.replicas);
    const [content] = await Promise.all([
      this.writeSecret(this.secretOrders([])[0]),
      make("Service", clientServiceManifests(this.cluster)[0]),
      this.equip(bootstrapMember).then(() => this.startPod(bootstrapMember, { kind: "New" })),
    ]);
    this.credentials = { ca: content["ca.crt"], certificate: content["tls.crt"], key: content["tls.key"] };
    const equipped = Promise.all(others.map((member) => this.equip(member)));
    this.ids.set(bootstrapMember, (await this.ask(bootstrapMember, (client) => client.status(1000))).memberID);
    await Promise.all([this.admit(bootstrapMember), equipped]);
    for (const member of others) await this.join(member, bootstrapMember);
  }

  async grow(replicas: number) {
    const names = this.newNames(replicas - this.ids.size);
    const [leader] = await Promise.all([this.leader(), ...names.map((member) => this.equip(member))]);
    for (const member of names) await this.join(member, leader);
  }

  async shrink(replicas: number) {
    const leader = await this.leader();
    const followers = [...this.ids.keys()].filter((member) => member !== leader);
    for (const member of followers.slice(replicas - 1)) await this.remove(member, leader);
  }

  /** It acts on the same proof as the operator: the kubelet's report of etcd's last words. */
  async replace(lost: string) {
    await soon("the kubelet reports the empty volume", () =>
      JSON.stringify(this.seen.pod(lost).status).includes("cannot fetch cluster info"),
    );
    const [member = ""] = this.newNames(1);
    const leader = await this.leader(lost);
    await Promise.all([this.remove(lost, leader), this.equip(member)]);
    await this.join(member, leader);
  }

  async restart() {
    this.revision = namedRevision(this.cluster.name, specTemplate(this.cluster.spec, String(Date.now())));
    const leader = await this.leader();
    const followers = [...this.ids.keys()].filter((member) => member !== leader);
    for (const member of followers) await this.remake(member);
    await this.ask(leader, (client) => client.moveLeader(this.ids.get(followers[0] ?? "") ?? ""));
    await this.remake(leader);
  }

  close() {
    for (const client of this.clients.values()) client.close();
  }

  private newNames(count: number) {
    return Array.from({ length: count }, () => `${this.cluster.name}-${this.next++}`);
  }

  protected place = <K extends Kind>(kind: K, name: string) =>
    objectRef(kind, { metadata: { namespace: this.seen.namespace, name } });

  private async writeSecret({ name, member, leaves, texts }: SecretOrder | any) {
    const stringData = { ...texts };
    for (const { ca, commonName, hosts } of leaves) {
      const [authority, keys] = [this.authorities[ca], KEYS[ca]];
      const { certificate, key } = await issueLeaf(authority, commonName, hosts);
      Object.assign(stringData, { [keys.ca]: authority.certificate, [keys.certificate]: certificate, [keys.key]: key });
    }
    await make("Secret", { metadata: keptMetadata(this.cluster, name, { member }), stringData });
    return stringData;
  }

  /** What the operator would see of a cluster that has nothing yet, from which it makes the same objects. */
  private get observed() {
    return assemble(
      { now: Date.now(), cluster: this.cluster, revisions: {}, pvcs: [], pods: [], probes: {} },
      NO_MEMORY,
    );
  }

  private secretOrders(members: string[]) {
    return wantedSecrets(this.observed, members, DOMAIN);
  }

  private equip(member: string) {
    return Promise.all([
      make("Service", memberServiceManifest(this.cluster, member)),
      make("PersistentVolumeClaim", pvcManifest(this.observed, member, this.revision)),
      this.writeSecret(this.secretOrders([member])[1]),
    ]);
  }

  private startPod(member: string, initialCluster: InitialCluster) {
    const { template } = this.revision;
    const others = [...this.ids.keys()].filter((other) => other !== member);
    const order: PodOrder = {
      template,
      initialCluster,
      schemes: { client: ["https"], peer: "https" },
      address: defaultAddress(this.cluster, member),
      quota: templateQuota(this.observed, template),
      metadata: { labels: initialCluster.kind === "Locked" ? { [LABELS.serving]: "true" } : {}, annotations: {} },
      neighbours: others,
      others,
    };
    const pod = podManifest(this.cluster, member, order, {});
    // The sleep before etcd stops is one of the operator's waits, so the floor has none.
    delete pod.spec?.containers[0]?.lifecycle;
    return make("Pod", pod);
  }

  private admit(member: string) {
    const annotations = initialClusterAnnotations(
      { name: member, address: defaultAddress(this.cluster, member) },
      { kind: "Locked" },
      Date.now(),
    );
    return Promise.all([
      api.mergePod(
        { metadata: this.place("Pod", member) },
        { metadata: { annotations, labels: { [LABELS.serving]: "true" } } },
      ),
      this.record(member),
    ]);
  }

  private record(member: string) {
    const annotations = { [ANNOTATIONS.memberID]: this.ids.get(member), [ANNOTATIONS.revision]: this.revision.name };
    return api.merge(this.place("PersistentVolumeClaim", member), { metadata: { annotations } });
  }

  private async join(member: string, leader: string) {
    const url = defaultAddress(this.cluster, member).peerURL;
    await this.ask(leader, (client) => client.addLearner(url));
    const etcdMembers = await this.ask(leader, (client) => client.list(false, 1000));
    const id = etcdMembers.find(({ peerURLs }) => peerURLs.includes(url))?.id ?? "";
    this.ids.set(member, id);
    const peers = [...this.ids.keys()].map((name) => `${name}=${defaultAddress(this.cluster, name).peerURL}`).join();
    await this.startPod(member, { kind: "Join", peers });
    await this.promote(member, leader);
    await this.admit(member);
  }

  protected promote(member: string, leader: string) {
    return this.ask(leader, (client) => client.promote(this.ids.get(member) ?? ""));
  }

  private async remove(member: string, leader: string) {
    await this.ask(leader, (client) => client.remove(this.ids.get(member) ?? ""));
    this.ids.delete(member);
    const pvc = await this.seen.get("PersistentVolumeClaim", member);
    await Promise.all([api.delete("Pod", this.seen.pod(member)), api.delete("PersistentVolumeClaim", pvc)]);
  }

  protected async remake(member: string) {
    await Promise.all([this.record(member), api.delete("Pod", this.seen.pod(member))]);
    this.hangUp(member);
    await soon(`${member} is gone`, () => !this.seen.pod(member));
    await this.startPod(member, { kind: "Locked" });
    await this.ask(member, (client) => client.list(true, 3000));
  }

  private async leader(except?: string) {
    const asked = [...this.ids.keys()].find((member) => member !== except) ?? "";
    const { leaderID } = await this.ask(asked, (client) => client.status(1000));
    return [...this.ids].find(([, id]) => id === leaderID)?.[0] ?? asked;
  }

  private hangUp(member: string) {
    this.clients.get(member)?.close();
    this.clients.delete(member);
  }

  /** Asks until the member takes it. */
  protected async ask<T>(member: string, question: (client: MemberClient) => Promise<T>): Promise<T> {
    const ip = await soon(`${member} has an address`, () => this.seen.pod(member)?.status.podIP);
    const endpoint = {
      ip,
      name: serviceHost(member, this.seen.namespace),
      ports: PORTS,
      credentials: this.credentials,
    };
    const { answer } = await soon(`${member} takes the call`, async () => {
      const client = this.clients.get(member) ?? new MemberClient(endpoint);
      this.clients.set(member, client);
      try {
        return { answer: await question(client) };
      } catch (error: any) {
        if (!error.message.startsWith("etcdserver:")) this.hangUp(member);
        throw error;
      }
    });
    return answer;
  }
}
