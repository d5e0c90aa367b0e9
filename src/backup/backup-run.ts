import { posix } from "node:path";
import { setFinalizer } from "../act/records.js";
import { BackupSpec, type BackupStatus } from "../api/backup.js";
import { locationOf, Saved, type Errand, type ErrandOf } from "../api/errand.js";
import { ANNOTATIONS, FINALIZER, ordinalOf, serviceHost } from "../api/names.js";
import { parseDuration } from "../api/quantity.js";
import { placeOf } from "../kube/api.js";
import { hasCode, KubeError, wordsOf } from "../kube/errors.js";
import type { KubeObject } from "../kube/kinds.js";
import { named } from "../kube/store.js";
import { digest } from "../model/digest.js";
import type { Cluster, Job } from "../model/facts.js";
import { backupOf } from "../observe/backup.js";
import { readJob } from "../observe/job.js";
import { timeOf } from "../plan/course.js";
import { accessOf, backupJobName, backupJobOf, type BackupOrder } from "../resources/backup-job.js";
import { tidy } from "../status/conditions.js";
import { choose } from "./choice.js";
import type { Surroundings } from "./surroundings.js";
import { keptAnnotationsFor } from "../observe/ownership.js";

/** How long a Job's Pod may take to start, and how long after a failure a file's deletion is tried again. */
const [START_MS, RETRY_MS] = [300_000, 60_000];

/** Only another backup can do better. Other errors pass. */
const isRefusal = (error: unknown): boolean =>
  hasCode(error, 400, 403, 422) || (error instanceof KubeError && error.reason === "NoImage");

/** A spec that has not passed its checks prunes nothing. */
function retentionOf({ spec: { backup }, lastStatus }: Cluster): ErrandOf<"Save">["keep"] {
  const check = lastStatus?.conditions.find(({ type }) => type === "ProvisioningStarted");
  if (check?.status !== "True") return { count: Number.MAX_SAFE_INTEGER };
  const maxAge = backup?.retention.maxAge;
  return backup && { count: backup.retention.count, maxAgeMs: maxAge ? parseDuration(maxAge) : undefined };
}

/** One step in the life of one EtcdBackup. Its status is written before each act, and is all that it remembers. */
export class BackupRun {
  private readonly spec: BackupSpec;
  private readonly status: BackupStatus;

  constructor(
    private readonly world: Surroundings,
    private readonly object: KubeObject,
  ) {
    this.spec = BackupSpec.parse(object.spec);
    this.status = backupOf(object).status ?? { phase: "Pending", message: "" };
  }

  /** Says whether it has written, so that this run is out of date. */
  async keepFinalizer(): Promise<boolean> {
    const { finalizers, deletionTimestamp } = this.object.metadata;
    const [has, wants] = [finalizers.includes(FINALIZER), this.spec.deletionPolicy === "Delete"];
    if (has === wants || (wants && deletionTimestamp)) return false;
    await setFinalizer(this.world.api, "EtcdBackup", this.object, wants);
    return true;
  }

  /** A scheduled backup has the cluster's labels and no owner. Says whether it has written. */
  async keepFromPruning(): Promise<boolean> {
    const annotations = keptAnnotationsFor(this.object);
    if (!backupOf(this.object).slot || Object.keys(annotations).length === 0) return false;
    const { resourceVersion } = this.object.metadata;
    await this.world.api.merge(placeOf("EtcdBackup", this.object), { metadata: { resourceVersion, annotations } });
    return true;
  }

  waitFor(other: string): Promise<void> {
    return this.report({ phase: "Pending", message: `It waits for ${other}: a cluster has one backup at a time.` });
  }

  /** `since` is when it became this backup's turn. */
  async begin(since: number): Promise<void> {
    const choice = choose(this.spec, this.world.cluster, this.world.now);
    if (choice.kind === "Start") return this.report(choice.status);
    if (this.world.now - since >= choice.patienceMs) return this.fail(choice.words);
    return this.report({
      phase: "Pending",
      message: `${choice.words}. It fails at ${timeOf(since + choice.patienceMs)}.`,
    });
  }

  async follow(): Promise<void> {
    const job = await this.job("Save");
    if (!job)
      return this.startSaving().catch((error: unknown) =>
        isRefusal(error) ? this.fail(wordsOf(error)) : Promise.reject(error as Error),
      );
    const isOverdue = job.state === "Waiting" && this.world.now - job.createdAt > START_MS;
    if (job.state === "Succeeded") await this.succeed(Saved.parse(JSON.parse(job.words)));
    else if (job.state === "Failed" || job.state === "Blocked" || isOverdue)
      await this.fail(job.words || "its Pod did not start");
    else
      return this.report({
        ...this.status,
        message: `Saving a snapshot of ${this.status.member}. ${job.words}`.trim(),
      });
    await this.deleteJob("Save", job);
  }

  /** Deletes the file, and then lets the object go. */
  async finalize(): Promise<void> {
    const { phase, destination, key } = this.status;
    const job = await this.job("Delete");
    const release = (): Promise<void> => setFinalizer(this.world.api, "EtcdBackup", this.object, false);
    const isOrphaning = this.object.metadata.finalizers.includes("orphan");
    if (isOrphaning || phase !== "Succeeded" || !destination || !key || job?.state === "Succeeded") return release();
    const stuck = (words: string): Promise<void> =>
      this.report({
        ...this.status,
        message: `Its file cannot be deleted: ${words}. Set deletionPolicy to Retain to give up.`,
      });
    if (!job) {
      return this.start({ kind: "Delete", destination, key }).catch((error: unknown) =>
        wordsOf(error).includes("is being terminated") ? release() : stuck(wordsOf(error)),
      );
    }
    if (job.words) await stuck(job.words);
    if (job.state === "Failed" && this.world.now > (job.endedAt ?? 0) + RETRY_MS) await this.deleteJob("Delete", job);
  }

  private job(kind: Errand["kind"]): Promise<Job | undefined> {
    const { metadata } = this.object;
    return readJob(this.world.api, metadata, backupJobName(metadata, kind));
  }

  private deleteJob(kind: Errand["kind"], { uid }: Job): Promise<void> {
    const { metadata } = this.object;
    return this.world.jobs.delete(metadata.namespace, backupJobName(metadata, kind), uid);
  }

  private async start(errand: Errand, access?: BackupOrder["access"]): Promise<void> {
    const { jobs, cluster } = this.world;
    const order = { owner: this.object.metadata, clusterName: this.spec.clusterName, cluster, access };
    await jobs.start(backupJobOf({ ...order, image: await jobs.agentImage() }, errand));
  }

  private async startSaving(): Promise<void> {
    const [{ cluster, pods, api }, { destination, key, member = "", startTime: time = "" }] = [this.world, this.status];
    // The cache may not show yet that this backup has ended, and that its Job was deleted for that.
    const live = await api.get(placeOf("EtcdBackup", this.object));
    if (live?.metadata.resourceVersion !== this.object.metadata.resourceVersion) return;
    if (!cluster || !destination || !key) return this.fail("its cluster was deleted");
    if (ordinalOf(cluster.name, member) === undefined) return this.fail(`${member} is no member of ${cluster.name}`);
    // Whether the newest spec has passed decides what is pruned.
    if ((cluster.lastStatus?.observedGeneration ?? Infinity) < cluster.generation) return;
    const keep = backupOf(this.object).slot && retentionOf(cluster);
    const [host, clusterID] = [serviceHost(member, cluster.namespace), posix.basename(posix.dirname(key))];
    const takesTokens = named(pods, member)?.metadata.annotations[ANNOTATIONS.login] !== undefined;
    await this.start(
      { kind: "Save", destination, key, host, clusterID, time, keep },
      accessOf(cluster, member, takesTokens),
    );
  }

  /** The objects of pruned files go first, so that none is left that claims a file which is gone. */
  private async succeed({ pruned, warning, ...measures }: Saved): Promise<void> {
    const { destination = {}, key = "" } = this.status;
    for (const other of this.world.backups) {
      const { slot, status } = backupOf(other);
      const isPruned = pruned && status?.key && status.key >= pruned[0] && status.key <= pruned[1];
      if (slot && isPruned && digest(status.destination) === digest(destination))
        await this.world.api.delete("EtcdBackup", other);
    }
    const [url, completionTime] = [locationOf(destination, key), timeOf(this.world.now)];
    await this.report({ ...this.status, ...measures, phase: "Succeeded", url, completionTime, message: warning ?? "" });
    const message = `The backup ${this.object.metadata.name} is verified, at ${url}. ${warning ?? ""}`.trim();
    await this.world.announce({ reason: "BackupSucceeded", message, series: "" });
  }

  private async fail(words: string): Promise<void> {
    const { destination, member } = this.status;
    const message = destination ? `Saving ${member} to ${locationOf(destination, "")}: ${words}.` : `${words}.`;
    await this.report({
      ...this.status,
      phase: "Failed",
      key: undefined,
      completionTime: timeOf(this.world.now),
      message,
    });
    await this.world.announce({
      reason: "BackupFailed",
      message: `The backup ${this.object.metadata.name} failed. ${message}`,
      series: "",
    });
  }

  private async report(next: BackupStatus): Promise<void> {
    const status = { ...next, message: tidy(next.message) };
    if (digest(status) === digest(this.status)) return;
    await this.world.api.setStatus(placeOf("EtcdBackup", this.object), this.object.metadata.uid, status);
  }
}
