/** The item with the highest marks. An earlier mark outweighs all later ones. */
export function best<T>(items: T[], marksOf: (item: T) => (number | boolean)[]): T | undefined {
  const marked = items.map((item) => ({ item, marks: marksOf(item).map(Number) }));
  const lead = (a: number[], b: number[]): number => a.map((mark, i) => mark - (b[i] ?? 0)).find(Boolean) ?? 0;
  return marked.sort((a, b) => lead(b.marks, a.marks))[0]?.item;
}
