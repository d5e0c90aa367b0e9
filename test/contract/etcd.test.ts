/** The facts about etcd that the operator relies on, on the oldest supported version and on each minor. */
import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { Spec } from "../../src/api/spec.js";
import { specTemplate } from "../../src/api/template.js";
import { minorVersion, takesBothSchemes } from "../../src/api/version.js";
import { copyContainer } from "../../src/jobs/copy.js";
import { readHealthFailure, readPeerHash, readQuota, readReport, readVersions } from "../../src/etcd/http.js";
import { parseExitReason, parseInboundPeers, NO_PEER_ANSWERED, TOO_OLD } from "../../src/etcd/log.js";
import { probe } from "../../src/etcd/probe.js";
import { etcdProbes } from "../../src/member/objects/pod.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_ALL, ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { withProcesses } from "./processes.js";

const contract = (title: string, body) => test.concurrent(title, withProcesses(body));
const list = (member) => member.ask((client) => client.list(true, 10_000));
const accepted = (member, change) => until("etcd accepts the change", () => member.ask(change).then(() => true));

async function put(member, count: number, size = 10) {
  const client = connect(member.endpoint);
  try {
    for (let n = 0; n < count; n++) await client.put(`key/${n}`).value(randomBytes(size));
  } finally {
    client.close();
  }
}

async function passes(member, version: string, which: string) {
  return (await fetch(`http://127.0.0.1:${member.endpoint.ports.metrics}${etcdProbes(version)[which].httpGet.path}`))
    .ok;
}

describe.each(ETCD_ALL.filter(takesBothSchemes))("the schemes of etcd %s", (version) => {
  contract("one client port takes both schemes, and serves the quota among its metrics", async (processes) => {
    const member = await processes.add();
    const { client } = member.endpoint.ports;
    const both = ["http", "https"].map((scheme) => `${scheme}://127.0.0.1:${client}`).join();
    await member.start(version, [member], "new", { "listen-client-urls": both, "quota-backend-bytes": 2 ** 30 });
    await member.answer((it) => it.isLinearizable);
    const secure = { ...member.endpoint, ports: { client, peer: client, metrics: client } };
    for (const endpoint of [secure, { ...secure, credentials: undefined }]) {
      expect(await member.ask(probe, endpoint)).toMatchObject({ isLinearizable: true });
      expect(await readQuota(endpoint)).toBe(2 ** 30);
    }
  });
});

// 3.5 does not read its cluster version from the database, so it starts on this damage.
describe.each(ETCD_MINORS.filter((version) => minorVersion(version) >= 6))("etcd %s in a Job", (version) => {
  contract("the cause of a panic is within the part of the log that a Pod's status holds", async (processes) => {
    const [member] = await processes.found(version, 1);
    const isDecided = async () => (await readVersions(member.endpoint, member.peerCredentials)).clusterMinor;
    await until("the cluster has a version", isDecided);
    await put(member, 1);
    await member.ask((client) => client.defragment());
    await member.kill();
    const file = `${member.data}/member/snap/db`;
    writeFileSync(file, readFileSync(file, "latin1").replaceAll(/(?<=clusterVersion3\.)\d/g, "x"), "latin1");
    const { env = [] } = copyContainer(specTemplate(Spec.parse({ version })), {}, []);
    member.env = Object.fromEntries(env.map(({ name, value }) => [name, value]));
    await member.start(version, [member], "existing");
    await member.exit();
    expect(parseExitReason(member.log.slice(-2048)).message).toMatch(/^panic: .*"x"/);
  });
});

describe.each(["3.5.6", ...ETCD_MINORS])("etcd %s", (version) => {
  contract("a join, and the errors that mean a step was done before", async (processes) => {
    const [[leader], joiner] = [await processes.found(version, 1), await processes.add()];
    const refusal = (change) => leader.ask(change).catch((error) => error);
    await put(leader, 20);
    await leader.ask((client) => client.addLearner(joiner.peerURL));
    const learner = (await list(leader)).find(({ isLearner }) => isLearner);
    expect(learner).toEqual({
      id: expect.stringMatching(/^[0-9a-f]{1,16}$/),
      name: "",
      peerURLs: [joiner.peerURL],
      clientURLs: [],
      isLearner: true,
    });
    expect(leader.log).toContain(`"added-peer-id":"${learner.id}"`);
    expect((await refusal((client) => client.addLearner("https://127.0.0.1:1"))).message).toBe(
      "etcdserver: too many learner members in cluster",
    );
    expect((await refusal((client) => client.promote(learner.id))).message).toMatch("in sync with leader");
    expect((await readReport(leader.endpoint)).active).toEqual([]);

    await joiner.start(version, [leader, joiner], "existing");
    const { revision } = await leader.probe();
    expect(await joiner.answer((it) => it.revision === revision)).toMatchObject({
      memberID: learner.id,
      isLinearizable: false,
      version,
    });
    await until("the leader reports it", async () => (await readReport(leader.endpoint)).active.join() === learner.id);
    expect((await readVersions(joiner.endpoint, joiner.peerCredentials)).clusterMinor).toBe(minorVersion(version));
    expect(await passes(joiner, version, "startupProbe")).toBe(true);
    const hash = await leader.ask((client) => client.hash(revision));
    expect(await readPeerHash(joiner.endpoint, revision, joiner.peerCredentials)).toEqual(hash);
    expect((await readPeerHash(joiner.endpoint, revision - 1, joiner.peerCredentials)).hash).not.toBe(hash.hash);
    await expect(
      readPeerHash(joiner.endpoint, revision, { ...joiner.endpoint.credentials, ca: joiner.peerCredentials.ca }),
    ).rejects.toThrow();

    await accepted(leader, (client) => client.promote(learner.id));
    expect((await refusal((client) => client.promote(learner.id))).kind).toBe("NotALearner");
    await until(
      "a second add is recognised",
      async () => (await refusal((client) => client.addLearner(joiner.peerURL))).kind === "PeerURLExists",
    );
    await accepted(leader, (client) => client.remove(learner.id));
    expect((await refusal((client) => client.remove(learner.id))).kind).toBe("MemberNotFound");
    expect(await joiner.exit()).toBe(0);
  });

  contract("a learner's log shows who has dialled it, and not whom it has dialled", async (processes) => {
    const [[leader], joiner, elsewhere] = [
      await processes.found(version, 1),
      await processes.add(),
      await processes.add(),
    ];
    await leader.ask((client) => client.addLearner(joiner.peerURL));
    await joiner.start(version, [leader, joiner], "existing", { "listen-peer-urls": elsewhere.peerURL });
    await joiner.answer();
    await until("it has dialled the leader", () => parseInboundPeers(leader.log).length > 0);
    await joiner.kill();
    expect(joiner.log).toContain("established TCP streaming connection");
    expect(parseInboundPeers(joiner.log)).toEqual([]);

    await joiner.start(version, [leader, joiner], "existing");
    await until("the leader has dialled it", () => parseInboundPeers(joiner.log).join() === leader.id);
    await leader.kill();
    await until("the leader is gone", () => parseInboundPeers(joiner.log).length === 0);
  });

  contract(
    "an initial cluster must equal the member list, and a locked one starts only with data",
    async (processes) => {
      const [[leader], joiner, ghost] = [
        await processes.found(version, 1),
        await processes.add(),
        await processes.add(),
      ];
      await leader.ask((client) => client.addLearner(joiner.peerURL));
      await joiner.start(version, [leader, joiner, ghost], "existing");
      await joiner.exit();
      expect(parseExitReason(joiner.log)).toEqual({
        message: expect.stringContaining("member count is unequal"),
        isDamage: false,
      });

      const { clusterID } = await leader.probe();
      await leader.kill();
      await joiner.start(version, [leader, joiner], "existing");
      await joiner.exit();
      expect(parseExitReason(joiner.log).message).toMatch(new RegExp(`${NO_PEER_ANSWERED}.*${leader.peerURL}`));

      await leader.start(version, [leader], "existing");
      expect((await leader.answer()).clusterID).toBe(clusterID);
      await leader.kill();
      rmSync(leader.data, { recursive: true });
      await leader.start(version, [leader], "existing");
      expect(await leader.exit()).toBe(1);
      expect(parseExitReason(leader.log)).toEqual({
        message: expect.stringContaining(NO_PEER_ANSWERED),
        isDamage: false,
      });
    },
  );

  contract("leadership, peer URLs, a dead voter and a lost quorum", async (processes) => {
    const [first, second, third] = await processes.found(version, 3);
    await expect(second.ask((client) => client.moveLeader(third.id))).rejects.toThrow("not leader");
    await first.ask((client) => client.moveLeader(second.id));
    await first.answer((it) => it.leaderID === second.id);
    await second.ask((client) => client.updatePeerURL(third.id, "https://127.0.0.1:1"));
    expect(await list(second)).toContainEqual({
      id: third.id,
      name: third.name,
      peerURLs: ["https://127.0.0.1:1"],
      clientURLs: [`https://127.0.0.1:${third.endpoint.ports.client}`],
      isLearner: false,
    });

    await third.kill();
    expect(await third.probe()).toMatchObject({
      kind: "Silence",
      message: expect.stringMatching(/^connect ECONNREFUSED [\d.:]+$/),
    });
    await until("the leader misses it", async () => (await readReport(second.endpoint)).active.join() === first.id);
    await accepted(second, (client) => client.remove(third.id));
    expect(await passes(second, version, "readinessProbe")).toBe(true);

    await first.kill();
    expect((await second.answer((it) => !it.leaderID)).etcdMembers).toHaveLength(2);
    expect((await second.probe()).isLinearizable).toBe(false);
    expect([await passes(second, version, "livenessProbe"), await passes(second, version, "readinessProbe")]).toEqual([
      true,
      false,
    ]);
    expect(await readHealthFailure(second.endpoint)).toContain("HTTP 503");
  });

  contract("a refusal is told from silence, and a full database fails /health but no probe", async (processes) => {
    const [member] = await processes.found(version, 1, { "quota-backend-bytes": 2 ** 20 });
    const { appliedIndex } = await member.probe();
    expect([await readHealthFailure(member.endpoint), (await member.probe()).appliedIndex]).toEqual([
      undefined,
      appliedIndex,
    ]);
    const unknownMember = { ...member.peerCredentials, ca: member.endpoint.credentials.ca };
    expect((await member.ask(probe, { ...member.endpoint, name: "other.test" })).kind).toBe("Refusal");
    expect((await member.ask(probe, { ...member.endpoint, credentials: member.peerCredentials })).kind).toBe("Refusal");
    expect((await member.ask(probe, { ...member.endpoint, credentials: unknownMember })).kind).not.toBe("Answer");

    await expect(put(member, 1000, 2 ** 18)).rejects.toThrow("database space exceeded");
    const full = await member.answer((it) => it.alarms.length > 0);
    expect(full).toMatchObject({ isLinearizable: true, alarms: [{ memberID: member.id, alarm: "NOSPACE" }] });
    expect(await readHealthFailure(member.endpoint)).toContain("NOSPACE");
    expect([await passes(member, version, "livenessProbe"), await passes(member, version, "readinessProbe")]).toEqual([
      true,
      true,
    ]);
  });

  contract("damaged files are told from other crashes", async (processes) => {
    const [member] = await processes.found(version, 1);
    await put(member, 50, 1000);
    await member.kill();
    cpSync(member.data, `${member.data}.good`, { recursive: true });
    const [db, wal] = [`${member.data}/member/snap/db`, `${member.data}/member/wal`];
    const log = `${wal}/${readdirSync(wal).find((name) => name.endsWith(".wal"))}`;
    const crash = async (harm: () => void, more = {}) => {
      cpSync(`${member.data}.good`, member.data, { recursive: true });
      harm();
      await member.start(version, [member], "existing", more);
      await member.exit();
      return parseExitReason(member.log);
    };
    const scribble = (path: string) => () => writeFileSync(path, Buffer.alloc(8192, "damage"), { flag: "r+" });
    expect(await crash(() => undefined, { nope: 1 })).toEqual({
      message: "flag provided but not defined: -nope",
      isDamage: false,
    });
    expect(await crash(() => undefined, { "heartbeat-interval": 5000 })).toEqual({
      message: expect.stringMatching(/election-timeout/),
      isDamage: false,
    });
    expect(await crash(scribble(db))).toEqual({ message: "failed to open database: invalid database", isDamage: true });
    expect(await crash(() => truncateSync(db, 9000))).toMatchObject({ isDamage: true });
    expect(await crash(scribble(log))).toMatchObject({ isDamage: true });
  });
});

describe.each([ETCD_MINORS.slice(0, 2), ETCD_MINORS.slice(1)])("back to etcd %s from %s", (older, newer) => {
  contract("without the Downgrade API the older one refuses the files, which is no damage", async (processes) => {
    const [member] = await processes.found(newer, 1);
    await until(
      "its files are marked",
      async () => (await readVersions(member.endpoint, member.peerCredentials)).storageMinor === minorVersion(newer),
    );
    member.child.kill("SIGTERM");
    await member.exit();
    await member.start(older, [member], "existing");
    await member.exit();
    expect(parseExitReason(member.log)).toEqual({ message: expect.stringMatching(TOO_OLD), isDamage: false });
  });

  contract(
    "the Downgrade API turns the version and the files back, can be cancelled, and lets nobody join",
    async (processes) => {
      const [member] = await processes.found(newer, 1);
      const versions = async () => Object.values(await readVersions(member.endpoint, member.peerCredentials)).join();
      const reaches = (version: string) =>
        until(
          `all is ${version}`,
          async () => (await versions()) === [minorVersion(version), minorVersion(version)].join(),
        );
      await reaches(newer);
      await expect(member.ask((client) => client.downgrade())).resolves.toBeUndefined();
      await member.ask((client) => client.downgrade(minorVersion(older)));
      await reaches(older);
      await member.ask((client) => client.downgrade());
      await reaches(newer);

      await member.ask((client) => client.downgrade(minorVersion(older)));
      await reaches(older);
      const joiner = await processes.add();
      await accepted(member, (client) => client.addLearner(joiner.peerURL));
      for (const version of [older, newer]) {
        await joiner.start(version, [member, joiner], "existing");
        await joiner.exit();
        expect(parseExitReason(joiner.log).message).toContain("incompatible with current running cluster");
      }
      await member.stop();
      await member.start(older, [member], "existing");
      expect((await member.answer()).version).toBe(older);
    },
  );
});
