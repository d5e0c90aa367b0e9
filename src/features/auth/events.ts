/** The messages of the event that reports a change to etcd's users. They contain names only. */

/** `digest` is undefined if the user was applied by a release that recorded none. */
export interface UserDigest {
  name: string;
  digest?: string;
}

const LIST = new Intl.ListFormat("en-GB");

const theUsers = (names: string[]): string => `the ${names.length === 1 ? "user" : "users"} ${LIST.format(names)}`;
const sentence = (verb: string, names: string[]): string[] => (names.length > 0 ? [`${verb} ${theUsers(names)}.`] : []);

export function describeUserChanges(before: UserDigest[], after: UserDigest[]): string {
  const oldDigests = new Map(before.map(({ name, digest }) => [name, digest]));
  const names = after.map(({ name }) => name);
  const added = names.filter((name) => !oldDigests.has(name));
  const removed = [...oldDigests.keys()].filter((name) => !names.includes(name));
  const changed = after.flatMap(({ name, digest }) => ((oldDigests.get(name) ?? digest) === digest ? [] : name));
  const changes = [
    ...sentence("Added", added),
    ...sentence("Changed the password or permissions of", changed),
    ...sentence("Removed", removed),
  ];
  return [
    ...(before.length === 0 ? ["Authentication is on."] : []),
    ...(changes.length > 0 ? changes : sentence("Applied the password and permissions of", names)),
  ].join(" ");
}

export const describeDisabling = (removed: string[]): string =>
  ["Authentication is off.", ...sentence("Removed", removed)].join(" ");
