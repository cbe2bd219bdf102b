import fc from "fast-check";
import { expect, test } from "vitest";
import type { Json } from "../../src/base/json.js";
import { readLabelSelector } from "../../src/base/label-selector.js";
import { ObjectIndex } from "../../src/controller/cache/object-index.js";
import { frozenLike } from "../../src/controller/cache/sharing.js";
import type { ClusterObject } from "../../src/index.js";

const isDeeplyFrozen = (value: unknown): boolean =>
  typeof value !== "object" || !value || (Object.isFrozen(value) && Object.values(value).every(isDeeplyFrozen));

test("sharing changes no value and no order of keys, and freezes all", () => {
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("null", "0", '""', '"a"'),
      fc.array(tie("json"), { maxLength: 2 }).map((items) => `[${items}]`),
      fc
        .array(fc.tuple(fc.constantFrom("a", "b", "0", "length", "__proto__"), tie("json")), { maxLength: 2 })
        .map((members) => `{${members.map(([key, value]) => `"${key}":${value}`)}}`),
    ),
  }));
  const property = fc.property(json, json, (first, second) => {
    const like = frozenLike(JSON.parse(first), undefined);
    const shared = frozenLike(JSON.parse(second), like);
    expect(JSON.stringify([like, shared])).toBe(JSON.stringify([JSON.parse(first), JSON.parse(second)]));
    expect(isDeeplyFrozen(shared)).toBe(true);
    expect(frozenLike(JSON.parse(first), like)).toBe(like);
  });
  fc.assert(property, { seed: 21, numRuns: 1000 });
});

test("equal parts are shared, also under a key that differs", () => {
  const object = (uid: string) => ({ uid, spec: { ports: [80] }, owners: { [uid]: { a: 1 } } });
  const like = frozenLike(object("x"), undefined) as ReturnType<typeof object>;
  const shared = frozenLike(object("y"), like as Json) as typeof like;
  expect([shared.spec === like.spec, shared.owners.y === like.owners.x]).toEqual([true, true]);
});

test("the index selects what a scan would, through any changes", () => {
  const place = { name: fc.constantFrom("a", "b", "c"), namespace: fc.constantFrom("n", "n-1") };
  const labels = fc.dictionary(fc.constantFrom("x", "y"), fc.constantFrom("1", "2", ""));
  const selector = fc.constantFrom("", "x=1", "x=", "x==2,y=1", "y in (1, 2,1),x", "x!=1", "x notin (1)", "!y");
  const step = fc.record({ ...place, labels: fc.option(labels), selector, everywhere: fc.boolean() });
  const property = fc.property(fc.array(step, { maxLength: 30, size: "max" }), (steps) => {
    const [index, objects] = [new ObjectIndex(), new Map<string, ClusterObject>()];
    for (const { name, namespace, labels, selector, everywhere } of steps) {
      const object = { metadata: { name, namespace, labels } } as ClusterObject;
      if (labels) index.put(object);
      else index.remove(object.metadata);
      objects.set(`${namespace}/${name}`, object);
      const matches = readLabelSelector(selector);
      const expected = [...objects.keys()]
        .sort()
        .map((key) => objects.get(key)!)
        .filter(({ metadata: it }) => it.labels && matches(it.labels) && (everywhere || it.namespace === namespace));
      expect(index.select(everywhere ? undefined : namespace, selector)).toEqual(expected);
    }
  });
  fc.assert(property, { seed: 21, numRuns: 200 });
});
