/** Holds the simulator's model to real etcd: the same random membership calls must get the same answers. */
import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { readReport } from "../../src/etcd/http.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { Membership } from "../sim/etcd/membership.js";
import { withProcesses } from "./processes.js";

const Call = fc.record({
  kind: fc.constantFrom("addLearner", "addVoter", "promote", "update", "remove"),
  n: fc.nat(59),
});
const message = (call: Promise<unknown>) =>
  call.then(
    () => undefined,
    (error) => /etcdserver: .*/.exec(error.message)?.[0] ?? error.message,
  );

describe.each(["3.5.6", ...ETCD_MINORS])("etcd %s", (version) => {
  test.concurrent(
    "answers 150 random membership calls as the model does",
    withProcesses(async (processes) => {
      const running = await processes.found(version, 3);
      const [leader] = running;
      const client = connect(leader.endpoint);
      const listed = () => leader.ask((each) => each.list(true, 10_000));
      const isUp = (id: string) => model.etcdMember(id)?.name !== "";
      const model = new Membership({ isUp, isSteady: isUp, isInSync: isUp });
      for (const { peerURL, name } of running) model.enrol(peerURL, false, name);
      // etcd counts a peer only after 5 s of connection. Adding a known address tells when, and changes nothing.
      await until("the members are steady", async () =>
        (await message(leader.ask((each) => each.addLearner(leader.peerURL)))).includes("already exists"),
      );
      expect((await readReport(leader.endpoint)).active).toHaveLength(2);

      const answers = new Set();
      for (const [i, { kind, n }] of fc.sample(Call, { seed: 1, numRuns: 150 }).entries()) {
        // An address is never used twice, as etcd would make the same ID of it; and the running members stay.
        const url = n % 7 === 0 ? leader.peerURL : `https://127.0.0.1:${1000 + i}`;
        const targets = model.etcdMembers.filter(
          ({ name, isLearner }) => (kind === "promote" || name === "") && (kind !== "update" || !isLearner),
        );
        const target = targets[n % (targets.length + 1)];
        const id = (await listed()).find(({ peerURLs }) => peerURLs[0] === target?.peerURLs[0])?.id ?? "1";
        const [real, modelled] = {
          addLearner: [() => leader.ask((each) => each.addLearner(url)), () => model.add(url, true)],
          addVoter: [() => client.cluster.memberAdd({ peerURLs: [url] }), () => model.add(url, false)],
          promote: [() => leader.ask((each) => each.promote(id)), () => model.promote(target?.id ?? "1")],
          update: [() => leader.ask((each) => each.updatePeerURL(id, url)), () => model.update(target?.id ?? "1", url)],
          remove: [() => leader.ask((each) => each.remove(id)), () => model.remove(target?.id ?? "1")],
        }[kind] as any;
        // Newer patches allow some adds while a voter is down. The model keeps the old, stricter rule.
        const hasDeadVoter = model.voters.some(({ name }) => name === "");
        if (kind.startsWith("add") && hasDeadVoter && version !== "3.5.6") continue;
        const answer = await message(real());
        expect([i, kind, answer]).toEqual([i, kind, modelled()]);
        answers.add(answer);
        const shape = (etcdMembers) => etcdMembers.map(({ peerURLs, isLearner }) => `${peerURLs} ${isLearner}`).sort();
        expect(shape(await listed())).toEqual(shape(model.etcdMembers));
      }
      client.close();
      expect(answers.size).toBeGreaterThanOrEqual(6);
    }),
  );
});
