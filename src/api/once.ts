/**
 * Memoizes `read` for each object, until that object is garbage-collected. It is meant for cached objects, which never
 * change.
 */
export function oncePerObject<In extends object, Out>(read: (object: In) => Out): (object: In) => Out {
  const known = new WeakMap<In, Out>();
  return (object) => {
    const value = known.get(object) ?? read(object);
    known.set(object, value);
    return value;
  };
}
