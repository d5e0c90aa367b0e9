/** Says that slow work has begun, that it goes on, and how long it took. Each line names the work, as several may overlap. */
export async function withProgress<T>(title: string, work: () => Promise<T>): Promise<T> {
  const start = Date.now();
  const seconds = (): number => Math.round((Date.now() - start) / 1000);
  console.error(`${title} ...`);
  const ticker = setInterval(() => console.error(`  ${title}: still at it, ${seconds()} s`), 20_000);
  try {
    const result = await work();
    console.error(`  ${title}: done in ${seconds()} s`);
    return result;
  } finally {
    clearInterval(ticker);
  }
}
