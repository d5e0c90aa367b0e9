/** What `npm test` runs. `npm run test:full` runs everything. */

/** The scenarios, by the beginning of their titles. One that begins no title fails the run. */
export const QUICK_SCENARIOS = [
  // Creation and scaling.
  "spec {}: three voters",
  "scale: 1, 3, 5, 3, 1",
  "bad input: kubectl apply",
  // Stuck joins.
  "J1: an add that committed",
  "J2: voters are recognised",
  "J3: a ticket",
  "J4: the joiner cannot reach its peers",
  "J5: a wrong tag",
  "J6: a joiner with no room",
  "J9: somebody's dead learner",
  "J10: a voter's stale peer URL",
  // Losses and recovery.
  "L1: deleted, evicted and finished Pods",
  "L2: an emptied volume",
  "L5: two of three volumes are destroyed",
  // People's slips.
  "the only claim is deleted before a stop",
  "--cascade=orphan keeps",
  "no second cluster is founded",
  "another cluster's data on the only volume",
  // Canaries.
  "the example rollout: 3.5.6 to 3.5.15",
  "R1: a canary whose image does not exist",
  // Backup and restore, authentication, and maintenance.
  "a backup to S3 is verified",
  "authentication goes on and off again",
  "D1: members are defragmented",
  // What is shipped.
  "the operator runs as non-root",
  "the operator runs on the Node.js",
  "the installed package works on the oldest Node.js",
  "an upgrade of quorate",
];

/** Of the tests that need no Kubernetes, those in these paths run, except the ones whose titles begin so. */
export const QUICK_PATHS = ["test/unit/", "test/sim/", "test/contract/released.test", "test/contract/downloads.test"];
export const SLOW_TITLES = ["the simulator fails if we "];
