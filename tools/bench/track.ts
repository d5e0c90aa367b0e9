import { setTimeout as pause } from "node:timers/promises";
import { MemberClient } from "../../src/etcd/client.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { kubectl } from "../../test/e2e/support/kube.js";
import type { Scenario } from "../../test/e2e/support/scenario.js";
import { connect } from "../../test/etcd-client.js";
import { until } from "../lab/until.js";
import { Operated, type Contender } from "./contender.js";
import { Floor } from "./floor.js";
import { PatientFloor } from "./patient-floor.js";

/** etcd refuses a change for 5 s after a member has connected. That is no part of the next piece of work. */
const SETTLE_MS = 6000;
const SIDES = { floor: Floor, patient: PatientFloor, operator: Operated };
export type Side = keyof typeof SIDES;

/** One cluster in a namespace of its own, and the clock for whoever works on it. */
export class Track {
  private static count = 0;
  readonly contender: Contender;

  private constructor(
    readonly side: Side,
    readonly seen: TestCluster,
  ) {
    this.contender = new SIDES[side](seen);
  }

  static async open(s: Scenario, side: Side) {
    const namespace = await s.makeNamespace(`${s.namespace}-${side}-${Track.count++}`);
    await until("Pods can be made", () => kubectl(["-n", namespace, "get", "serviceaccount", "default"]));
    return new Track(side, await s.handle("demo", namespace));
  }

  /** The seconds until that many new Pods have each taken a write, which no learner does. */
  async time(newVoters: number, work: (contender: Contender) => Promise<unknown>) {
    const old = this.seen.pods.map(({ metadata }) => metadata.uid);
    const start = performance.now();
    const [seconds] = await Promise.all([
      this.writes(newVoters, old).then(() => (performance.now() - start) / 1000),
      work(this.contender),
    ]);
    return seconds;
  }

  async settle(voters: number, offsetMs = 0) {
    const isReady = ({ status }) => status.containerStatuses?.[0].ready;
    await until("all is ready", () => this.seen.pods.length === voters && this.seen.pods.every(isReady));
    if (this.side === "operator") await this.seen.ready();
    await pause(SETTLE_MS + offsetMs);
  }

  async member(role: "leader" | "follower") {
    for (const { metadata } of this.seen.pods) {
      const client = new MemberClient(await this.seen.endpoint(metadata.name));
      const { leaderID, memberID } = await client.status(5000).finally(() => client.close());
      if ((leaderID === memberID) === (role === "leader")) return metadata.name as string;
    }
    throw new Error(`There is no ${role}`);
  }

  /** It leaves Kubernetes and the operator nothing to do while the next clock runs. */
  async close() {
    this.contender.close();
    const { namespace } = this.seen;
    for (const kind of ["etcdclusters", "pods"]) await kubectl(["-n", namespace, "delete", kind, "--all"]);
    await kubectl(["delete", "namespace", namespace]);
  }

  private async writes(count: number, old: string[]) {
    for (const known = [...old]; known.length < old.length + count;) {
      const isNew = ({ metadata, status }) => status.podIP && !known.includes(metadata.uid);
      const { metadata } = await until("a new Pod has an address", () => this.seen.pods.find(isNew), { everyMs: 20 });
      await this.write(metadata.name);
      known.push(metadata.uid);
    }
  }

  private async write(member: string) {
    const endpoint = await this.seen.endpoint(member);
    let client = connect(endpoint);
    const put = () =>
      client.kv.put({ key: Buffer.from("bench") }, { deadline: Date.now() + 1000 }).catch((error) => {
        if (error.message.includes("learner")) return;
        client.close();
        client = connect(endpoint);
      });
    await until(`${member} takes a write`, put, { everyMs: 50 });
    client.close();
  }
}
