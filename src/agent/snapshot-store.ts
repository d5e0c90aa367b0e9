export interface Item {
  key: string;
  size: number;
  modified: number;
}

/** Where snapshots are kept. */
export interface SnapshotStore {
  /** The file appears whole or not at all. If the source throws, it does not appear. */
  write(key: string, source: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<void>;
  /** Undefined if there is no such file. */
  read(key: string): Promise<AsyncIterable<Buffer> | undefined>;
  /** Every file below a folder. */
  list(folder: string): Promise<Item[]>;
  delete(key: string): Promise<void>;
  /** Clears away what writes of such files left behind when they were cut off. */
  sweep(folder: string, isOurs: (key: string) => boolean): Promise<void>;
}
