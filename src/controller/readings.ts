/** What the metrics say of one cluster. */
import type { Status } from "../api/status.js";
import { contentOf } from "../kube/secret.js";
import { hasAlarm, runningQuotaOf } from "../model/space.js";
import { quorumOf } from "../model/view.js";
import type { Scene } from "../observe/observe.js";
import { readingOf } from "../pki/reading.js";
import { KEYS } from "../resources/secret.js";

export interface Look {
  scene: Scene;
  status: Status;
}

export type Sample = [value: number, labels?: Record<string, string>];

interface Reading {
  help: string;
  labels: string[];
  of: (look: Look) => Sample[];
}

function tolerance({ scene: { observation }, status }: Look): Sample[] {
  const voters = observation.members.filter(({ isVoter }) => isVoter);
  if (voters.length === 0 || status.replicas === 0) return [];
  return [[voters.filter(({ isHealthy }) => isHealthy).length - quorumOf(voters.length)]];
}

function expirations({ scene: { objects, vault } }: Look): Sample[] {
  const stored = objects.Secret.map((secret) => ({
    name: secret.metadata.name,
    pems: Object.values(KEYS).flatMap(({ certificate }) => contentOf(secret)[certificate] ?? []),
  }));
  // A provided CA's Secret is not ours, and the copy that signs may outlive what is in it.
  const signer = vault.trust?.keyring?.client.signer?.certificate;
  const provided = signer ? [{ name: vault.trust?.sources.client.name ?? "", pems: [signer] }] : [];
  const ends = [...stored, ...provided].filter(({ pems }) => pems.length > 0);
  return ends.map(({ name, pems }) => [Math.min(...pems.map((pem) => readingOf(pem).to)) / 1000, { secret: name }]);
}

function lastBackup({ scene: { observation } }: Look): Sample[] {
  const good = observation.backups.findLast(({ status }) => status?.phase === "Succeeded");
  return good ? [[Date.parse(good.status?.completionTime ?? "") / 1000]] : [];
}

function quota({ scene: { observation } }: Look): Sample[] {
  const quotas = observation.members.filter(({ pod }) => pod).map(runningQuotaOf);
  return quotas.length > 0 ? [[Math.min(...quotas)]] : [];
}

export const READINGS: Record<string, Reading> = {
  cluster_condition: {
    help: "1 for each condition as it stands.",
    labels: ["type", "status", "reason"],
    of: (look) => look.status.conditions.map(({ type, status, reason }) => [1, { type, status, reason }]),
  },
  cluster_failure_tolerance: {
    help: "How many more voters may fail. Below 0, the operator sees no quorum.",
    labels: [],
    of: tolerance,
  },
  cluster_alarm: {
    help: "1 while etcd has raised that alarm.",
    labels: ["alarm"],
    of: ({ scene }) => ["NOSPACE", "CORRUPT"].map((alarm) => [Number(hasAlarm(scene.observation, alarm)), { alarm }]),
  },
  cluster_quota_bytes: { help: "The smallest quota that a member runs with.", labels: [], of: quota },
  cluster_rollout_state: {
    help: "1 for the state of the latest rollout.",
    labels: ["state"],
    of: ({ status }) =>
      ["Pending", "Rolling", "Succeed", "Error"].map((state) => [Number(status.rollout?.state === state), { state }]),
  },
  member_db_size_bytes: {
    help: "The size of a member's database file.",
    labels: ["member"],
    of: ({ scene }) =>
      scene.observation.members.flatMap(({ name, answer }): Sample[] =>
        answer ? [[answer.dbSize, { member: name }]] : [],
      ),
  },
  backup_last_success_timestamp_seconds: { help: "When the last good backup ended.", labels: [], of: lastBackup },
  certificate_expiration_timestamp_seconds: {
    help: "When the first certificate in that Secret expires.",
    labels: ["secret"],
    of: expirations,
  },
};
