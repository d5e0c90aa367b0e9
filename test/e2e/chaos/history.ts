/** What the clients of one key were told, and whether that can all be true. */
import { installPorcupine } from "../../../tools/lab/install/clients.js";
import { run } from "../../../tools/lab/shell.js";

/** No value is written twice. A key that is absent has the empty value. */
export type Request = { kind: "read" } | { kind: "write" | "swap"; value: string; expected?: string };

export interface Reply {
  clusterID: string;
  /** The key's own, after this operation. */
  revision: number;
  value?: string;
  succeeded?: boolean;
}

const microseconds = () => Math.round(performance.now() * 1000);

export class History {
  readonly operations: (Request & Partial<Reply> & { call: number; return?: number })[] = [];

  async record(request: Request, send: () => Promise<Reply>) {
    const operation = { ...request, call: microseconds() };
    this.operations.push(operation);
    return Object.assign(operation, await send(), { return: microseconds() });
  }

  get acknowledged() {
    return this.operations.filter(({ succeeded }) => succeeded);
  }

  get clusterIDs() {
    return new Set(this.operations.flatMap(({ clusterID }) => clusterID ?? []));
  }

  /**
   * `stored` has the revision of each write that etcd holds in the end. It shows a lost write even if nobody read that.
   * It also says which of the writes without a reply took effect, at any time after their call. Left to try both for each,
   * Porcupine would not end.
   */
  async violations(stored: Map<string, number>) {
    const settled = this.operations.flatMap((operation) => {
      if (operation.return !== undefined) return [operation];
      const revision = stored.get(operation.value ?? "");
      return revision ? [{ ...operation, revision, succeeded: true, return: Number.MAX_SAFE_INTEGER }] : [];
    });
    const verdict = await run([await installPorcupine()], { input: JSON.stringify(settled) });
    const lost = this.acknowledged.filter(({ value = "" }) => !stored.has(value));
    return [
      ...(verdict === "Ok" ? [] : [`Porcupine says ${verdict}`]),
      ...lost.map(({ value }) => `the write of ${value} is lost`),
      ...(this.clusterIDs.size > 1 ? [`${this.clusterIDs.size} cluster IDs answered`] : []),
    ];
  }
}
