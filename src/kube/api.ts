import { MANAGER } from "../api/names.js";
import { isTooLarge, MIB, tooLarge } from "./body.js";
import { hasCode, KubeError } from "./errors.js";
import { KubeList, KubeObject, pathOf, type Kind, type Place } from "./kinds.js";
import type { Call, Transport } from "./transport.js";

export interface Manifest {
  metadata?: { namespace?: string; name?: string };
}

/** Told of every object that a write returned, and of every one that a deletion removed. */
export interface WriteListener {
  written(kind: Kind, object: KubeObject): void;
  removed(kind: Kind, object: KubeObject): void;
}

export const placeOf = (kind: Kind, { metadata }: Manifest): Place => ({
  kind,
  namespace: metadata?.namespace,
  name: metadata?.name,
});

const LEASES = "/apis/coordination.k8s.io/";
const PAGE_OBJECTS = 500;
const [LIST_PAGES, LIST_MIB] = [2000, 256];

export class KubeApi {
  listener?: WriteListener;
  /** Asked right before each write but to the Lease, since a process can be frozen in the middle of a step. */
  mayWrite = (): boolean => true;

  constructor(readonly transport: Transport) {}

  async get(place: Place): Promise<KubeObject | undefined> {
    try {
      return KubeObject.parse(await this.call({ method: "GET", path: pathOf(place) }));
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  async list(place: Place, query: Record<string, string> = {}): Promise<{ items: KubeObject[]; version: string }> {
    const [path, items]: [string, KubeObject[]] = [pathOf(place), []];
    let [next, limit, size] = ["", PAGE_OBJECTS, 0];
    for (let pages = 0; pages < LIST_PAGES; pages++) {
      const call = { method: "GET", path, query: { ...query, limit: String(limit), continue: next } };
      // A few large objects in one namespace must not keep the operator from listing all the others.
      const reply = await this.transport.read(call).catch((error: unknown) => {
        if (!isTooLarge(error) || limit === 1) throw error;
        limit = Math.ceil(limit / 8);
      });
      if (reply === undefined) continue;
      size += Buffer.byteLength(reply);
      if (size > LIST_MIB * MIB) throw tooLarge(`the list of ${path}`, LIST_MIB);
      const page = KubeList.parse(JSON.parse(reply));
      for (const item of page.items) items.push(item);
      if (!page.metadata.continue) return { items, version: page.metadata.resourceVersion };
      next = page.metadata.continue;
    }
    throw new KubeError(0, "EndlessList", `the list of ${path} has more than the limit of ${LIST_PAGES} pages`);
  }

  async create(kind: Kind, body: Manifest): Promise<KubeObject> {
    return this.write(kind, { method: "POST", path: pathOf({ kind, namespace: body.metadata?.namespace }), body });
  }

  /** Has the API server check an object, unknown fields included, and store nothing. */
  async tryOut(kind: Kind, body: Manifest): Promise<void> {
    const path = pathOf({ kind, namespace: body.metadata?.namespace });
    await this.call({ method: "POST", path, body, query: { dryRun: "All", fieldValidation: "Strict" } });
  }

  async apply(kind: Kind, body: Manifest): Promise<KubeObject> {
    const query = { fieldManager: MANAGER, force: "true" };
    return this.write(kind, {
      method: "PATCH",
      path: pathOf(placeOf(kind, body)),
      body,
      query,
      contentType: "application/apply-patch+yaml",
    });
  }

  /** A merge patch. A `uid` or `resourceVersion` in its metadata is a precondition. */
  async merge(place: Place, body: object): Promise<KubeObject> {
    return this.write(place.kind, {
      method: "PATCH",
      path: pathOf(place),
      body,
      contentType: "application/merge-patch+json",
    });
  }

  /** Replaces the whole status of that very object. */
  async setStatus(place: Place, uid: string, value: object): Promise<KubeObject> {
    const body = [
      { op: "test", path: "/metadata/uid", value: uid },
      { op: "add", path: "/status", value },
    ];
    const path = pathOf({ ...place, subresource: "status" });
    return this.write(place.kind, { method: "PATCH", path, body, contentType: "application/json-patch+json" });
  }

  /** Deletes that very object, and never a newer one of its name. */
  async delete(kind: Kind, object: KubeObject): Promise<void> {
    const body = { preconditions: { uid: object.metadata.uid }, propagationPolicy: "Background" };
    const reply = KubeObject.safeParse(
      await this.call({ method: "DELETE", path: pathOf(placeOf(kind, object)), body }),
    );
    if (reply.data?.metadata.deletionTimestamp) this.listener?.written(kind, reply.data);
    else this.listener?.removed(kind, object);
  }

  private async call(call: Call): Promise<unknown> {
    if (call.method !== "GET" && !call.path.startsWith(LEASES) && !this.mayWrite())
      throw new KubeError(409, "NotLeading", "this operator does not hold the Lease");
    return JSON.parse(await this.transport.read(call));
  }

  private async write(kind: Kind, call: Call): Promise<KubeObject> {
    const object = KubeObject.parse(await this.call(call));
    this.listener?.written(kind, object);
    return object;
  }
}
