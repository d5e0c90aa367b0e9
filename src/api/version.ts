/** Compares etcd versions, whose major version is always 3. */
export const minorVersion = (version: string): number => Number.parseInt(version.slice(version.indexOf(".") + 1));
const patchVersion = (version: string): number => Number.parseInt(version.split(".")[2] ?? "0");

export const compareVersions = (a: string, b: string): number =>
  minorVersion(a) - minorVersion(b) || patchVersion(a) - patchVersion(b);
export const isAtLeast = (version: string, least: string): boolean => compareVersions(version, least) >= 0;

/** In older versions, a race at startup can hand plaintext connections to the gRPC server that expects TLS. */
export const takesBothSchemes = (version: string): boolean => isAtLeast(version, "3.5.8");

/**
 * For each minor version, the oldest patch that can safely run beside the next minor version. Before 3.5.26, removed
 * members can reappear from the v2 store.
 */
const BRIDGES: Record<number, string> = { 5: "3.5.26", 6: "3.6.11" };
const bridgeVersion = (minor: number): string => BRIDGES[minor] ?? `3.${minor}.0`;

/** etcd's upgrade guide asks for a later patch than is needed to keep the membership safe. */
const ADVISED_BEFORE_3_6 = "3.5.32";

export const WARNINGS = {
  promotion: "etcd 3.6.0 to 3.6.3 can fail to start when a member replays a promotion, so use 3.6.4 or a later version",
  bridge: `etcd's upgrade guide asks for ${ADVISED_BEFORE_3_6} or a later 3.5 on every member before 3.6`,
};

/** Returns warnings about a change of version, or an unchanged version, that is allowed but not advisable. */
export function versionWarnings(from: string, to: string): string[] {
  if (minorVersion(to) !== 6) return [];
  return [
    ...(isAtLeast(from, ADVISED_BEFORE_3_6) ? [] : [WARNINGS.bridge]),
    ...(isAtLeast(to, "3.6.4") ? [] : [WARNINGS.promotion]),
  ];
}

function intermediateVersions(from: string, to: string): string[] {
  const start = minorVersion(from);
  const end = minorVersion(to);
  const between = Array.from({ length: Math.abs(end - start) - 1 }, (_, i) => start + (i + 1) * Math.sign(end - start));
  const first = end > start && !isAtLeast(from, bridgeVersion(start)) ? [start] : [];
  const last = end < start && !isAtLeast(to, bridgeVersion(end)) ? [end] : [];
  return [...first, ...between, ...last].map(
    (minor) => `${minor === 5 && end > start ? ADVISED_BEFORE_3_6 : bridgeVersion(minor)} or a later 3.${minor}`,
  );
}

/** Returns why etcd cannot go directly from one version to another, with the versions to go through instead. */
export function pathProblem(from: string, to: string): string | undefined {
  const stops = intermediateVersions(from, to);
  if (stops.length === 0) return undefined;
  const way = stops.length > 4 ? "every minor version between them" : stops.join(", then ");
  return `spec.version: etcd cannot go from ${from} straight to ${to}; go through ${way}, one rollout each`;
}
