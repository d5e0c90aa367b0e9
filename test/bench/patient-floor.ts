import { setTimeout as pause } from "node:timers/promises";
import { LABELS } from "../../src/api/names.js";
import { readReport } from "../../src/etcd/http.js";
import { api } from "../e2e/support/kube.js";
import { until } from "../lab/until.js";
import { Floor, soon } from "./floor.js";

const [REACHABLE_MS, DRAIN_MS] = [2200, 2000];

/** The floor with the three waits that the operator keeps for safety. It tells their cost from the operator's own. */
export class PatientFloor extends Floor {
  /** The leader must stay connected to the learner for longer than its own dial may take. */
  protected override async promote(member: string, leader: string) {
    let since = Infinity;
    const isReachable = async () => {
      const { active } = await this.ask(leader, (client) => readReport(client.endpoint));
      since = active.includes(this.ids.get(member) ?? "") ? Math.min(since, performance.now()) : Infinity;
      return performance.now() - since > REACHABLE_MS;
    };
    await until(`${member} is reachable`, isReachable, { everyMs: 100 });
    await super.promote(member, leader);
  }

  /** A member gets no new clients for a while before it stops, and is back in the Service before the next one goes. */
  protected override async remake(member: string) {
    await api.merge(this.place("Pod", member), { metadata: { labels: { [LABELS.serving]: null } } });
    await pause(DRAIN_MS);
    await super.remake(member);
    await soon(`${member} is ready`, () => this.seen.pod(member).status.containerStatuses[0].ready);
  }
}
