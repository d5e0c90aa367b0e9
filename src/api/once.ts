/** Cached objects and what is parsed from them never change, so what is read from one is worked out once, and goes when it does. */
export function oncePerObject<In extends object, Out>(read: (object: In) => Out): (object: In) => Out {
  const known = new WeakMap<In, Out>();
  return (object) => {
    const value = known.get(object) ?? read(object);
    known.set(object, value);
    return value;
  };
}
