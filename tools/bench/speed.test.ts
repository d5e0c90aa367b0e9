import { randomBytes } from "node:crypto";
import { scenarioAlone } from "../../test/e2e/support/scenario.js";
import { wipe } from "../../test/e2e/support/volumes.js";
import { LIMIT_MS, printTable, ratio, ROUNDS, say, spread } from "./table.js";
import { Track, type Side } from "./track.js";

/**
 * The order is reversed in every other round. A cluster settles when a kubelet looks at its containers, which it does once a
 * second. So the rounds begin at offsets that cover that second, or each side would meet the kubelets at one moment of its own.
 */
const turnsOf = (sides: Side[]) =>
  Array.from({ length: ROUNDS }, (_, round) =>
    (round % 2 ? sides.toReversed() : sides).map((side) => ({ side, offsetMs: (1000 * round) / ROUNDS })),
  ).flat();

/** A join takes a whole second more in some rounds than in others, so a median jumps where a total does not. */
const total = (seconds: number[]) => [seconds.reduce((sum, each) => sum + each)];

class Times {
  private readonly works = new Map<string, Record<Side, number[]>>();

  note(work: string, side: Side, seconds: number) {
    const times = this.works.get(work) ?? { floor: [], patient: [], operator: [] };
    this.works.set(work, times);
    times[side].push(seconds);
    say(`${side}: ${work} in ${seconds.toFixed(1)} s`);
  }

  print() {
    const rows = [...this.works].map(([work, { floor, patient, operator }]) => [
      work,
      spread(operator),
      ...[floor, patient].flatMap((base) =>
        base.length > 0 ? [spread(base), ratio(total(operator), total(base))] : [],
      ),
    ]);
    const head = ["work", "operator, s", "floor, s", "ratio", "patient floor, s", "ratio"];
    printTable([head.slice(0, rows[0]?.length), ...rows]);
  }
}

scenarioAlone(
  "speed: create, restart, replace and grow, against the floor",
  async (s) => {
    const times = new Times();
    for (const { side, offsetMs } of turnsOf(["floor", "patient", "operator"])) {
      const track = await Track.open(s, side);
      times.note("a new cluster of 3", side, await track.time(3, (contender) => contender.create({})));
      await track.settle(3, offsetMs);
      times.note("a restart of 3 in place", side, await track.time(3, (contender) => contender.restart()));
      await track.settle(3, offsetMs);
      const lost = await track.member("follower");
      await wipe(track.seen, lost);
      times.note("a member with an emptied volume", side, await track.time(1, (contender) => contender.replace(lost)));
      await track.settle(3, offsetMs);
      times.note("from 3 to 5", side, await track.time(2, (contender) => contender.grow(5)));
      await track.close();
    }
    times.print();
  },
  LIMIT_MS,
);

scenarioAlone(
  "large: a join with a database of 500 MiB, against the floor",
  async (s) => {
    const times = new Times();
    const tracks = { floor: await Track.open(s, "floor"), operator: await Track.open(s, "operator") };
    // A database that large has long outlived its log, so it comes as a snapshot.
    const options = { "snapshot-count": 20, "snapshot-catchup-entries": 5 };
    for (const track of Object.values(tracks)) {
      await track.time(3, (contender) => contender.create({ options }));
      const leader = await track.seen.endpoint(await track.member("leader"));
      await track.seen.use(async (client) => {
        for (let n = 0; n < 500; n++)
          await client
            .put(`large/${n}`)
            .value(randomBytes(2 ** 20))
            .exec();
      }, leader);
      await track.settle(3);
    }
    for (const { side, offsetMs } of turnsOf(["floor", "operator"])) {
      const track = tracks[side];
      await track.settle(3, offsetMs);
      times.note("a join with 500 MiB", side, await track.time(1, (contender) => contender.grow(4)));
      await track.settle(4);
      await track.contender.shrink(3);
      await track.settle(3);
    }
    for (const track of Object.values(tracks)) await track.close();
    times.print();
  },
  LIMIT_MS,
);
