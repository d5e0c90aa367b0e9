/** Gives every call to a store a deadline. An SDK's own timeouts miss some calls, and a volume has none. */
import { PermanentError } from "../errors.js";
import { unlessSilent } from "../flow.js";
import type { Chunks, Item, Store } from "./store.js";

const CALL_MS = 45_000;
/** An upload reads nothing from its source while it sends a part, which can have 8 MiB. */
const UPLOAD = { msPerByte: 10_000 / 2 ** 20, longestMs: 120_000 };
/** A call that has timed out may keep its socket, and only a new process frees those. */
const MAX_ABANDONED = 32;

class StoreWithDeadlines implements Store {
  private abandoned = 0;

  constructor(private readonly store: Store) {}

  /** The deadline restarts with each chunk that the store accepts. */
  write(key: string, source: Chunks | Iterable<Buffer>): Promise<void> {
    return this.within("an upload", (restart) => {
      async function* watched(): AsyncGenerator<Buffer> {
        let bytes = 0;
        for await (const chunk of source) {
          bytes += chunk.length;
          restart(Math.min(CALL_MS + bytes * UPLOAD.msPerByte, UPLOAD.longestMs));
          yield chunk;
        }
      }
      return this.store.write(key, watched());
    });
  }

  async read(key: string): Promise<Chunks | undefined> {
    const file = await this.within("a download", () => this.store.read(key));
    return file && unlessSilent(file, "the store");
  }

  async *pages(folder: string): AsyncGenerator<Item[]> {
    const pages = this.store.pages(folder)[Symbol.asyncIterator]();
    try {
      for (;;) {
        const next = await this.within("a listing", () => pages.next());
        if (next.done) return;
        yield next.value;
      }
    } finally {
      // This is not awaited, because a store that hangs would never finish it.
      pages.return?.().catch(() => undefined);
    }
  }

  delete(key: string): Promise<void> {
    return this.within("a deletion", () => this.store.delete(key));
  }

  sweep(folder: string, isOurs: (key: string) => boolean): Promise<void> {
    return this.within("a listing", async () => this.store.sweep?.(folder, isOurs));
  }

  private within<T>(what: string, call: (restart: (ms: number) => void) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      let timeout: Error | undefined;
      const expire = (ms: number): void => {
        const message = `the store did not respond to ${what} for ${Math.round(ms / 1000)} s`;
        timeout = ++this.abandoned > MAX_ABANDONED ? new PermanentError(message) : new Error(message);
        reject(timeout);
      };
      const restart = (ms: number): void => {
        // An upload that has timed out must not continue and complete.
        if (timeout) throw timeout;
        clearTimeout(timer);
        timer = setTimeout(expire, ms, ms);
      };
      restart(CALL_MS);
      call(restart)
        .then(resolve, reject)
        .finally(() => {
          clearTimeout(timer);
          if (timeout) this.abandoned--;
        });
    });
  }
}

export const withDeadlines = (store: Store): Store => new StoreWithDeadlines(store);
