/** What the clients of one register were told, and whether that can all be true. */
export class History {
  readonly swaps: { value: number; by: string }[] = [];
  reads = 0;
  /** The highest value that any client has been told. No read that starts later may give less. */
  highest = 0;
  private readonly clusterIDs = new Set<string>();
  private readonly staleReads: string[] = [];

  read(value: number, least: number, clusterID: string) {
    this.reads++;
    this.clusterIDs.add(clusterID);
    if (value < least) this.staleReads.push(`a read gave ${value} after ${least} was known`);
    this.highest = Math.max(this.highest, value);
  }

  swapped(value: number, by: string) {
    this.swaps.push({ value, by });
    this.highest = Math.max(this.highest, value);
  }

  /** Of two clients that were both told they had set one value, one is not the stored writer, and shows as lost. */
  violations(stored: Map<number, string>) {
    const lost = this.swaps.filter(({ value, by }) => stored.get(value) !== by);
    return [
      ...lost.map(({ value, by }) => `the write of ${value} by ${by} is lost`),
      ...this.staleReads,
      ...(this.clusterIDs.size > 1 ? [`${this.clusterIDs.size} cluster IDs answered`] : []),
    ];
  }
}
