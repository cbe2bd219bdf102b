import { answered, apply, create, force, jsonPatch, patch, refused, unchanged, type Scenario } from "./scenario.js";

const spec = (fields: object) => ({ spec: fields });
const port = (number: number, ...fields: string[]) => {
  const item = `spec.ports.k:{"port":${number},"protocol":"TCP"}`;
  return [item, ...fields.map((field) => `${item}.${field}`)];
};
const pod = (container: object, rest: object = {}) =>
  spec({
    ...rest,
    selector: { matchLabels: { app: "w" } },
    template: { metadata: { labels: { app: "w" } }, spec: { containers: [{ name: "app", image: "w", ...container }] } },
  });
export const deployment = (rest: object = {}) => pod({}, rest);
const env = (...values: string[]) => pod({ env: values.map((value) => ({ name: "A", value })) });
const entry = (manager: string, apiVersion: string, fieldsV1: object) => ({
  ...{ manager, operation: "Apply", apiVersion, fieldsType: "FieldsV1" },
  fieldsV1,
});
const setEntries = (value: object[]) => ({ op: "replace", path: "/metadata/managedFields", value });

export const mergingScenarios: Record<string, Scenario> = {
  "a dropped field goes, and another manager's stays": {
    steps: [
      apply("a", spec({ text: "a", args: ["x"] })),
      patch("u", spec({ replicas: 1 })),
      apply("a", spec({ text: "b" })),
    ],
    object: { spec: { text: "b", replicas: 1 }, metadata: { generation: 3 } },
    owners: { a: ["spec.text"], "u (Update)": ["spec.replicas"] },
  },
  "a shared field stays until its last owner drops it": {
    steps: [
      apply("a", spec({ text: "x", replicas: 1 })),
      apply("b", spec({ text: "x", replicas: 1 })),
      apply("a", spec({ args: [] })),
      apply("b", spec({ text: "x" })),
    ],
    object: { spec: { text: "x", args: [] } },
    owners: { a: ["spec.args"], b: ["spec.text"] },
  },
  "a conflict names each manager and field, and force takes them": {
    steps: [
      apply("a", spec({ text: "a", ports: [{ port: 80, name: "a" }] })),
      patch("u", spec({ replicas: 1 })),
      refused(
        apply("b", spec({ text: "b" })),
        409,
        "Conflict",
        'Apply failed with 1 conflict: conflict with "a": .spec.text',
        {
          causes: [{ reason: "FieldManagerConflict", message: 'conflict with "a"', field: ".spec.text" }],
        },
      ),
      refused(
        apply("b", spec({ text: "b", replicas: 2, ports: [{ port: 80, name: "b" }] })),
        409,
        "Conflict",
        [
          'Apply failed with 3 conflicts: conflicts with "a":',
          "- .spec.text",
          '- .spec.ports[port=80,protocol="TCP"].name',
          'conflicts with "u" using differential.example.com/v1:',
          "- .spec.replicas",
        ].join("\n"),
      ),
      force("b", spec({ text: "b", replicas: 2 })),
    ],
    owners: { a: port(80, "name", "port"), b: ["spec.replicas", "spec.text"] },
  },
  "keyed items merge, with defaults in their keys, and keep the intent's order": {
    steps: [
      apply("a", spec({ ports: [{ port: 1 }, { port: 2 }] })),
      apply("b", spec({ ports: [{ port: 3 }, { port: 1, protocol: "TCP" }] })),
      apply("a", spec({ ports: [{ port: 4 }, { port: 1 }] })),
    ],
    object: { spec: { ports: [3, 4, 1].map((number) => ({ port: number, protocol: "TCP" })) } },
    owners: { a: [...port(1, "port"), ...port(4, "port")], b: [...port(1, "port", "protocol"), ...port(3, "port")] },
  },
  "sets and maps are shared, and atomic values are not": {
    steps: [
      apply("a", spec({ tags: ["<a>"], texts: { "a.b/c": "a" }, args: ["a"], ref: { name: "a", namespace: "a" } })),
      force("b", spec({ tags: ["b"], texts: { b: "b" }, args: ["b"], ref: { name: "b" } })),
    ],
    object: {
      spec: {
        tags: ["<a>", "b"],
        texts: { "a.b/c": "a", b: "b" },
        args: ["b"],
        ref: { name: "b", namespace: "default" },
      },
    },
    owners: {
      a: [String.raw`spec.tags.v:"\u003ca\u003e"`, "spec.texts.a.b/c"],
      b: ["spec.args", "spec.ref", 'spec.tags.v:"b"', "spec.texts.b"],
    },
  },
  "free-form maps are granular, and their lists atomic": {
    steps: [apply("a", spec({ free: { m: { a: 1 }, l: [1] } })), force("b", spec({ free: { m: { b: 2 }, l: [2] } }))],
    object: { spec: { free: { m: { a: 1, b: 2 }, l: [2] } } },
    owners: { a: ["spec.free.m", "spec.free.m.a"], b: ["spec.free.l", "spec.free.m", "spec.free.m.b"] },
  },
  "an empty keyed list is stored but not owned": {
    steps: [apply("a", spec({ ports: [], pair: {} }))],
    object: { spec: { ports: [], pair: {} } },
    owners: { a: ["spec.pair"] },
  },
  "emptying a container leaves a null, which only a nullable field takes": {
    steps: [
      apply("a", spec({ pair: { a: 1 }, optional: { a: 1 } })),
      refused(force("a", spec({ pair: {} })), 422, "Invalid", /spec\.pair in body must be of type object: "null"$/),
      apply("a", spec({ optional: {} })),
    ],
    object: { spec: { optional: null } },
  },
  "a set of objects cannot be applied, nor tracked": {
    steps: [
      refused(
        apply("a", spec({ pairs: [{ a: 1 }] })),
        500,
        undefined,
        /without keys has an element that's a map type$/,
      ),
      create("u", spec({ pairs: [{ a: 1 }] })),
    ],
    owners: {},
  },
  "a write that changes nothing keeps the resource version": {
    steps: [
      answered(apply("a", spec({ text: "a", ref: { name: "a" } })), 201),
      unchanged(answered(apply("a", spec({ text: "a", ref: { name: "a" } })), 200)),
      unchanged(patch("u", spec({ text: "a", unknown: 1 }))),
      unchanged(answered(apply("a&dryRun=All", spec({ text: "b" })), 200, spec({ text: "b" }))),
    ],
  },
  "an update's fields stay when an apply of the same name drops them": {
    steps: [create("a", spec({ text: "a", replicas: 1 })), apply("a", spec({ text: "a" }))],
    object: { spec: { text: "a", replicas: 1 } },
    owners: { a: ["spec.text"], "a (Update)": ["spec", "spec.replicas", "spec.text"] },
  },
  "an object without owners stays untracked until its first apply": {
    steps: [
      create("u", spec({ text: "u" })),
      jsonPatch("u", [setEntries([{}])]),
      patch("u", spec({ replicas: 1 })),
      apply("a", {}),
    ],
    owners: { "before-first-apply (Update)": ["spec", "spec.replicas", "spec.text"] },
  },
  "a patch replaces the managed fields, unless they are invalid or it has lost a race": {
    steps: [
      create("u", spec({ text: "u", replicas: 1 })),
      unchanged(jsonPatch("u", [setEntries([{ manager: "x", operation: "Neither" }])])),
      refused(
        jsonPatch("u", [setEntries([{}]), { op: "replace", path: "/metadata/resourceVersion", value: "1" }]),
        409,
        "Conflict",
        /the object has been modified/,
      ),
      jsonPatch("u", (live) => [
        setEntries([entry("a", live.apiVersion, { "f:spec": { "f:text": {}, "f:replicas": {} } })]),
      ]),
      apply("a", spec({ text: "u" })),
    ],
    object: { spec: { text: "u" } },
    owners: { a: ["spec.text"] },
  },
  "duplicate keys from an update conflict, and force collapses them": {
    kind: "deployment",
    steps: [
      create("u", env("1", "2")),
      apply("a", deployment()),
      refused(apply("a", env("3")), 409, "Conflict", /"u" using apps\/v1: .*\.env\[name="A"\]$/),
      answered(force("a", env("3")), 200, env("3")),
    ],
  },
  "a built-in drops empty collections and respells quantities": {
    kind: "deployment",
    steps: [
      answered(
        apply("a", pod({ args: [], resources: { limits: { cpu: "1000m", memory: 1000 } } }, { replicas: null })),
        201,
        pod({ resources: { limits: { cpu: "1", memory: "1k" } } }, { replicas: 1 }),
      ),
      refused(
        apply("a", pod({ resources: { limits: { cpu: "lots" } } })),
        500,
        undefined,
        /^failed to convert new object .*quantities must match/,
      ),
    ],
  },
  "stringData is owned under its own name, so a dropped key stays": {
    kind: "secret",
    steps: [apply("a", { stringData: { a: "1", b: "2" } }), apply("a", { stringData: { a: "3" } })],
    object: { data: { a: "Mw==", b: "Mg==" }, stringData: undefined, type: "Opaque" },
    owners: { a: ["stringData.a"] },
  },
};
