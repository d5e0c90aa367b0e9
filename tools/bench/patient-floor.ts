import { setTimeout as pause } from "node:timers/promises";
import { LABELS } from "../../src/api/names.js";
import { parseInboundPeers } from "../../src/etcd/log.js";
import { api } from "../../test/e2e/support/kube.js";
import { until } from "../lab/until.js";
import { Floor, soon } from "./floor.js";

const DRAIN_MS = 2000;

/** The floor with the three waits that the operator keeps for safety. It tells their cost from the operator's own. */
export class PatientFloor extends Floor {
  /** A learner gets its vote once the leader has a connection of its own to it. */
  protected override async promote(member: string, leader: string) {
    const isReachedByLeader = async () =>
      parseInboundPeers(await api.log(this.cluster.namespace, member, {}, 15_000)).includes(this.ids.get(leader) ?? "");
    await soon(`${member} has an address`, () => this.seen.pod(member)?.status.podIP);
    await until(`the leader has dialled ${member}`, isReachedByLeader, { everyMs: 50 });
    await super.promote(member, leader);
  }

  /** A member gets no new clients for a while before it stops, and is back in the Service before the next one goes. */
  protected override async remake(member: string) {
    await api.mergePod({ metadata: this.place("Pod", member) }, { metadata: { labels: { [LABELS.serving]: null } } });
    await pause(DRAIN_MS);
    await super.remake(member);
    await soon(`${member} is ready`, () => this.seen.pod(member).status.containerStatuses[0].ready);
  }
}
