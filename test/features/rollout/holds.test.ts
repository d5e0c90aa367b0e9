import { describe, expect, test } from "@jest/globals";
import { CLUSTER_RULES } from "../../../src/cluster/stored-state.js";
import { plan } from "../../../src/controller/plan.js";
import { upgradeBlocker } from "../../../src/features/backup/upgrade.js";
import { beginRollout } from "../../../src/features/rollout/begin.js";
import { hideValues } from "../../../src/features/rollout/redact.js";
import { trialManifest } from "../../../src/features/rollout/trial-pod.js";
import { rolloutKey } from "../../../src/revision/holds.js";
import * as g from "../../given.js";
import { rows } from "../../rows.js";

const three = g.voters(3);
const OPTIONS = { options: { "snapshot-count": 5 } };
const closed = (more = {}) => g.spec({ maintenance: { windows: [{ schedule: "0 2 * * *" }], ...more } });
const edit = (values: object) => g.all(g.spec(values), (world) => world.store());
/** The change has been seen to wait while every voter was well. */
const postponed: g.Change = (world) => (world.storedState.postponed = rolloutKey({ spec: world.cluster.spec } as any));
const waiting = (values: object) => g.all(three, closed(), edit(values), g.tried(), postponed);
const stored = (...changes: g.Change[]) => g.firstStep(g.given(...changes)).storedState;
const condition = (type: string, ...changes: g.Change[]) =>
  g.statusGiven(...changes).conditions.find((each) => each.type === type);

describe("trials", () => {
  const untried = g.all(three, edit(OPTIONS), g.storedState({ hasTrialPod: true }));
  const refused = g.all(three, edit(OPTIONS), g.tried("Refused", "no such flag"), postponed);
  rows([
    ["new options are tried first", [untried], "StartTrial"],
    ["refused ones are not rolled out", [refused], "wait: nothing"],
    ["a scale-up goes on meanwhile", [refused, g.wants(4)], "CreatePVC demo-3"],
  ]);

  test("a voter that has failed gets an untried change at once, and the others do not", () => {
    const { rollout } = stored(untried, g.crashed("demo-1", "", { reason: "OOMKilled" }));
    expect(rollout).toMatchObject({ state: "Rolling", paused: "ExceptRepairs", isUntried: true });
  });

  test("the only voter keeps its options when its Pod is deleted during the trial", () => {
    const deleted = g.given(
      g.voters(1),
      edit(OPTIONS),
      g.storedState({ hasTrialPod: true }),
      g.withoutPod("demo-0"),
      g.noQuorum,
    );
    expect(g.firstStep(deleted).order.template.options).toEqual({});
  });

  test("settings that were tried only on the new version reach the old one only to end an outage", () => {
    const outage = (record = {}) => g.all(g.voters(1), g.rolling({ version: "3.7.5", ...OPTIONS }, record), g.noQuorum);
    const nextOptions = (record?: object) =>
      g.firstStep(g.given(outage(record), g.withoutPod("demo-0"))).order.template.options;
    expect([nextOptions(), nextOptions({ mayFixOutage: true })]).toEqual([{}, { "snapshot-count": "5" }]);
    expect(stored(outage(), g.crashed("demo-0", "", { reason: "OOMKilled" })).rollout.mayFixOutage).toBe(true);
  });

  test("an edit during a recovery does not bring in refused options, and applies once they are gone", () => {
    const request = g.all(g.crashed("demo-0", "boom"), g.crashed("demo-2", "boom"), g.asked({ recover: "demo-1" }));
    const recovering = g.all(refused, g.noQuorum, g.storedState(stored(refused, g.noQuorum, request)));
    const follows = (values: object) => {
      const observed = g.given(recovering, edit({ resources: { requests: { memory: "1Gi" } }, ...values }));
      return CLUSTER_RULES.some((rule) => rule(observed)?.change.good);
    };
    expect([follows({}), follows({ options: {} })]).toEqual([false, true]);
  });

  test("a canary stands in for a trial that cannot run, until it is turned off", () => {
    const blocked = g.tried("Blocked", "no room");
    expect(stored(three, edit({ version: "3.7.5" }), blocked).rollout).toMatchObject({
      paused: undefined,
      isUntried: true,
    });
    const noCanary = g.rolling({ version: "3.7.5", rollout: { surge: "Never" } }, { isUntried: true });
    expect(stored(three, noCanary, blocked).rollout).toBeUndefined();
  });

  test("a trial runs only those native sidecars that etcd's start can depend on", () => {
    const mount = (name: string) => ({ volumeMounts: [{ name, mountPath: `/${name}` }] });
    const sidecar = (name: string, more = {}) => ({ name, restartPolicy: "Always", ...more });
    const initContainers = [
      sidecar("proxy"),
      { name: "prepare" },
      sidecar("uploader", mount("data")),
      sidecar("vault", mount("files")),
    ];
    const observed = g.given(untried, edit({ podTemplate: { spec: { initContainers, ...mount("files") } } }));
    const { spec } = trialManifest(observed, g.firstStep(observed), {}, false);
    expect(spec?.initContainers?.map(({ name }) => name)).toEqual(["proxy", "prepare", "vault"]);
  });

  test("a value from a Secret is hidden, also where etcd escapes or splits it", () => {
    const message = 'invalid value "top\\"secret,9\\n" for ETCD_X, see https://me:pw@host and secret';
    expect(hideValues(message, ['top"secret,9\n'])).not.toMatch(/secret|pw/);
  });
});

describe("maintenance windows", () => {
  const halfway = g.all(three, closed(), g.rolling(OPTIONS), g.updated("demo-2"));
  const paused = g.all(halfway, (world) => (world.storedState.rollout.paused = "Fully"));
  rows([
    ["a rollout waits", [waiting(OPTIONS)], "wait: nothing"],
    [
      "a failure after the change does not bring it in",
      [waiting(OPTIONS), g.crashed("demo-1", "boom")],
      /^(?!.*Rolling)(?!Restart)/,
    ],
    ["a begun one pauses between two members", [halfway], /"paused":"Fully"/],
    ["but not while one restarts", [halfway, g.down("demo-2")], "wait: RollingOut"],
    [
      "nor between two minor versions",
      [three, closed(), g.rolling({ version: "3.7.5" }), g.updated("demo-2")],
      /demo-1/,
    ],
    ["a rollback does not wait", [halfway, (world) => (world.storedState.rollout.state = "Error")], /demo-2/],
  ]);

  test.each([
    ["pending", waiting(OPTIONS)],
    ["paused", paused],
  ])("with a %s rollout the cluster is ready, says when, and is woken then", (_, change) => {
    expect(condition("Ready", change)?.status).toBe("True");
    expect(condition("Progressing", change)).toMatchObject({
      status: "False",
      reason: "WaitingForWindow",
      message: expect.stringContaining("opens at 2030-01-01T02:00:00Z"),
    });
    expect(plan(g.given(change)).wakeAt).toBe(g.NOW + 7_200_000);
  });

  test("a new member does not get a paused rollout", () => {
    const observed = g.given(paused, g.wants(4));
    expect(g.firstStep(observed).revision).toBe(observed.current);
  });

  test("a canary that passes after the window is removed, and its success is kept", () => {
    const canary = { member: "demo-3", podUID: "pod-demo-3", restarts: 0, since: g.NOW - 60_000, passedAt: g.NOW };
    const state = stored(
      three,
      closed(),
      g.rolling({ version: "3.7.5" }, { canary }),
      g.learner("demo-3"),
      g.lasting(12),
    );
    expect([state.rollout, state.baked]).toEqual([undefined, expect.stringMatching(/^demo-/)]);
  });

  test("a larger quota is split off a version that waits", () => {
    const change = g.all(three, closed({ quota: "4Gi" }), edit({ version: "3.7.5" }), g.tried(), postponed);
    expect(g.firstStep(g.given(change)).revision.template).toMatchObject({ version: "3.6.17", quota: "4Gi" });
  });

  test("so is more memory for a voter that has failed since", () => {
    const fix = g.all(edit({ resources: { requests: { cpu: "100m", memory: "1Gi" } } }), g.crashed("demo-1", ""));
    const { template } = g.firstStep(g.given(waiting(OPTIONS), fix)).revision;
    expect([template.options, template.resources.requests.memory]).toEqual([{}, "1Gi"]);
  });

  test("the command to proceed ends the message of Ready", () => {
    expect(condition("Ready", g.voters(1), closed(), edit(OPTIONS), g.tried(), postponed)?.message).toMatch(
      /fewer than three voters.*run: kubectl quorate proceed demo -n ns$/,
    );
  });

  test("a second proceed is accepted while the work is under way", () => {
    const { proceeding } = stored(waiting(OPTIONS), g.asked({ proceed: "1" }));
    const again = g.given(halfway, g.storedState({ proceeding }), g.asked({ proceed: "2" }));
    expect(g.firstStep(again).events).toMatchObject([
      { reason: "RequestAccepted", message: expect.stringContaining("new settings is already under way") },
    ]);
  });

  test("proceed covers the change that waits, and no later one", () => {
    const { proceeding } = stored(waiting(OPTIONS), g.asked({ proceed: "1" }));
    expect(stored(waiting(OPTIONS), g.storedState({ proceeding })).rollout.state).toBe("Rolling");
    expect(stored(waiting({ version: "3.7.5" }), g.storedState({ proceeding })).rollout).toBeUndefined();
    expect(stored(waiting(OPTIONS), g.asked({ proceed: "now/generation-0" })).proceeding).toBeUndefined();
  });
});

describe("a version that is taken back in mid-rollout, while the rest of its change stays", () => {
  const halfway = (version: string) => g.all(three, g.rolling({ version, ...OPTIONS }), g.updated("demo-2"));
  const upgrade = halfway("3.7.5");
  const back = edit({ version: "3.6.17" });
  const refused = g.tried("Refused", "no such flag");

  test.each<[string, g.Change]>([
    ["is untried", g.all(upgrade, back)],
    ["is refused", g.all(upgrade, back, refused)],
    ["cannot be tried", g.all(upgrade, back, g.tried("Blocked", "no room"))],
    ["waits for a window", g.all(upgrade, closed(), back, g.tried())],
    ["waits with a larger quota", g.all(upgrade, closed({ quota: "4Gi" }), back, g.tried())],
    ["has another patch version", g.all(upgrade, edit({ version: "3.6.18" }), refused)],
    ["came with a patch version", g.all(halfway("3.6.18"), back, refused)],
  ])("is rolled back when that rest %s", (_, change) => {
    expect(stored(change)).toMatchObject({ rollout: undefined });
  });

  test("gives way to that rest at once, if it has been tried", () => {
    expect(stored(upgrade, back, g.tried()).rollout).toMatchObject({ state: "Rolling", to: "3.6.17" });
  });

  test("a rollout goes on while the spec still wants its minor version", () => {
    expect(stored(upgrade, edit({ version: "3.7.6" }), refused).rollout).toMatchObject({ to: "3.7.5" });
  });
});

test("a version that no voter runs is given up while a newer spec is tried, so that its canary gets no vote", () => {
  const baking = g.all(three, g.rolling({ version: "3.7.5" }), g.storedState({ hasTrialPod: true }));
  const after = (values: object) => beginRollout(g.given(baking, edit(values)));
  expect(after({ version: "3.7.6" })).toStrictEqual({ change: { rollout: undefined } });
  expect(after({ version: "3.7.5", ...OPTIONS })).toBeUndefined();
});

describe("hops", () => {
  const via = { version: "3.7.5", image: { reference: "own/etcd@sha256:1" }, rollout: { via: ["3.5.37", "3.6.17"] } };
  const from = (version: string) => g.given(g.bootstrappedWith({ version }), three, g.spec(via)).desired?.template;

  test("each comes in turn, and only the last has the image's reference", () => {
    const next = ["3.5.15", "3.5.37", "3.6.17"].map(from).map((each) => [each?.version, each?.image.reference]);
    expect(next).toEqual([
      ["3.5.37", undefined],
      ["3.6.17", undefined],
      ["3.7.5", "own/etcd@sha256:1"],
    ]);
  });

  test("each waits for a backup if the cluster has a destination, which an upgrade without via does not", () => {
    const backup = { destination: { volume: { claimName: "backups" } } };
    const hold = (version: string, values: object) =>
      upgradeBlocker(g.given(g.bootstrappedWith({ version }), three, g.spec(values)), []);
    for (const version of ["3.5.15", "3.5.37", "3.6.17"])
      expect(hold(version, { ...via, backup })).toContain("fresh backup, as each hop of spec.rollout.via does");
    expect([hold("3.5.37", via), hold("3.6.17", { version: "3.7.5", backup })]).toEqual([undefined, undefined]);
  });

  test("a recovery between two hops starts on the version that ran", () => {
    const lost = g.all(three, edit({ version: "3.6.19", rollout: { via: ["3.6.18"] } }), g.noQuorum);
    const request = g.all(g.crashed("demo-0", "boom"), g.crashed("demo-2", "boom"), g.asked({ recover: "demo-1" }));
    const begun = stored(lost, request);
    expect(begun.recovery).toMatchObject({ from: "demo-1" });
    const observed = g.given(lost, g.storedState(begun));
    expect(CLUSTER_RULES.map((rule) => rule(observed)?.change.good).filter(Boolean)).toEqual([]);
  });

  test("a new cluster starts on the final version", () => {
    expect(g.given(g.spec(via), g.storedState({ clusterID: undefined })).desired?.template.version).toBe("3.7.5");
  });
});
