/** How etcd treats a member with two peer URLs, which is what an exposed member has. */
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test } from "@jest/globals";
import { BLOCKED_IP } from "../../src/api/names.js";
import { minorVersion } from "../../src/api/version.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { withProcesses, type Process, type Processes } from "./processes.js";

const contract = (title: string, body: (processes: Processes) => Promise<void>) =>
  test.concurrent(title, withProcesses(body));
const list = (member: Process) => member.ask((client) => client.list(true, 10_000));
const accepted = (member: Process, change) =>
  until("etcd accepts the change", () => member.ask(change).then(() => true));

/** Go refuses a label of this length without asking a DNS server. */
const UNRESOLVABLE = `${"x".repeat(64)}.svc`;

/** The default of `--raft-read-timeout`. */
const RAFT_READ_TIMEOUT_MS = 5000;
const IGNORES_READ_TIMEOUT = ["3.5.6", "3.6.17"];

/** A load balancer in front of the member's peer port. */
async function relayTo(member: Process) {
  const sockets = new Set<Socket>();
  const server = createServer((from) => {
    const to = connect(member.endpoint.ports.peer, "127.0.0.1");
    for (const socket of [from, to]) sockets.add(socket.on("error", () => undefined));
    from.pipe(to).pipe(from);
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    bytes: () => [...sockets].reduce((sum, { bytesRead }) => sum + bytesRead, 0),
    /** The open connections pass nothing more, and are not closed. */
    hang: () => sockets.forEach((socket) => socket.unpipe().pause()),
    fail: () => [server.close(), sockets.forEach((socket) => socket.destroy())],
  };
}

/** Two voters, of which the follower has reached the leader through a relay. The leader lists its own URL too. */
async function pairWithRelay(processes: Processes, version: string) {
  const [leader, follower] = await processes.found(version, 2);
  const relay = await relayTo(leader);
  await accepted(leader, (client) => client.updatePeerURL(leader.id, relay.url));
  await until("the follower has stored the URL", async () =>
    (await list(follower)).some((it) => it.peerURLs[0] === relay.url),
  );
  // A follower that restarted would dial the URL of an earlier entry of its log.
  await leader.kill();
  await leader.start(version, [leader], "existing");
  /** How many streams the follower has opened to read from. etcd has two for each peer. */
  const streams = () => follower.log.match(/established TCP streaming .*stream-reader-type/g)?.length ?? 0;
  await until("the follower has opened both streams again", () => streams() >= 4);
  await accepted(leader, (client) => client.updatePeerURL(leader.id, relay.url, leader.peerURL));
  await follower.answer((it) => it.isLinearizable);
  return { follower, relay, streams };
}

/** Starts a learner beside a leader, each with a second URL at that host. */
async function joinWithSecondURLs(processes: Processes, version: string, host: string) {
  const [leader] = await processes.found(version, 1);
  const joiner = await processes.add();
  const urls = ({ peerURL }: Process) => [peerURL.replace("127.0.0.1", host), peerURL];
  await accepted(leader, (client) => client.updatePeerURL(leader.id, ...urls(leader)));
  await accepted(leader, (client) => client.addLearner(...urls(joiner)));
  await joiner.start(version, [], "existing", {
    "initial-advertise-peer-urls": urls(joiner).join(),
    "initial-cluster": [leader, joiner].flatMap((each) => urls(each).map((url) => `${each.name}=${url}`)).join(),
  });
  return { leader, joiner, urls };
}

describe.each(["3.5.6", ...ETCD_MINORS])("two peer URLs in etcd %s", (version) => {
  contract("a joiner waits for a peer URL that does not resolve", async (processes) => {
    const { joiner } = await joinWithSecondURLs(processes, version, UNRESOLVABLE);
    await until("it has tried twice", () => joiner.log.split("failed to resolve URL Host").length > 2);
    expect(joiner.log).not.toContain("starting etcd server");
  });

  contract("a URL at the blocked address fails at once, and the other is used", async (processes) => {
    const { leader, joiner, urls } = await joinWithSecondURLs(processes, version, BLOCKED_IP);
    const { memberID } = await joiner.answer();
    await accepted(leader, (client) => client.promote(memberID));
    await joiner.answer((it) => it.isLinearizable);
    expect((await list(leader)).find(({ id }) => id === memberID)?.peerURLs).toEqual(urls(joiner).sort());
    const [error] = await once(connect(joiner.endpoint.ports.peer, BLOCKED_IP), "error");
    expect(error.code).toBe("ENETUNREACH");
  });

  contract("peers stay on a URL that works, and turn to the other when it fails", async (processes) => {
    const { follower, relay, streams } = await pairWithRelay(processes, version);
    const [before, established] = [relay.bytes(), streams()];
    await until("the heartbeats still pass the relay", () => relay.bytes() > before + 5000);
    expect(streams()).toBe(established);

    relay.fail();
    await until("the follower opens new streams", () => streams() > established);
    await follower.answer((it) => it.isLinearizable);

    await follower.kill();
    await follower.start(version, [follower], "existing");
    expect(await follower.answer((it) => it.isLinearizable)).toMatchObject({ memberID: follower.id });
  });

  const hangs = IGNORES_READ_TIMEOUT.includes(version);
  contract(`a stream that falls silent ${hangs ? "outlasts" : "ends at"} the read timeout`, async (processes) => {
    const { follower, relay, streams } = await pairWithRelay(processes, version);
    const established = streams();
    relay.hang();
    if (hangs) {
      await pause(3 * RAFT_READ_TIMEOUT_MS);
      expect(streams()).toBe(established);
      expect(await follower.probe()).not.toMatchObject({ isLinearizable: true });
      relay.fail();
    }
    await until("the follower opens new streams", () => streams() > established);
    if (!hangs) expect(follower.log).toMatch(/lost TCP streaming connection .*i\/o timeout/);
    await follower.answer((it) => it.isLinearizable);
  });

  contract("a restart publishes a new client URL, and leaves the listed peer URLs alone", async (processes) => {
    const [member] = await processes.found(version, 1);
    await member.kill();
    await member.start(version, [member], "existing", {
      "advertise-client-urls": "https://[::1]:1",
      "initial-advertise-peer-urls": `${member.peerURL},https://[::1]:2`,
    });
    await member.answer((it) => it.isLinearizable);
    expect(await list(member)).toMatchObject([{ clientURLs: ["https://[::1]:1"], peerURLs: [member.peerURL] }]);
  });

  contract("--max-learners exists from 3.6", async (processes) => {
    const member = await processes.add();
    await member.start(version, [member], "new", { "max-learners": 2 });
    if (minorVersion(version) < 6) return expect(await member.exit()).not.toBe(0);
    for (const learner of [await processes.add(), await processes.add()])
      await accepted(member, (client) => client.addLearner(learner.peerURL));
    expect((await list(member)).filter(({ isLearner }) => isLearner)).toHaveLength(2);
  });
});
