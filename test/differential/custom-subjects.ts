import { kindConstructor } from "../../src/builder/kind-constructor.js";
import { readCrd } from "../../src/openapi/read-crd.js";
import { anything, atomic, boolean, integer, intOrString, keyed, list, map, number } from "./menu.js";
import { labels, metadata, oneOf, open, set, string, struct, type Menu } from "./menu.js";
import { Random } from "./random.js";
import type { Subject } from "./subject.js";

const defaulted = (menu: Menu, value: unknown): Menu => ({ ...menu, default: value });
const nullable = (menu: Menu): Menu => ({ ...menu, nullable: true });
const pair = struct({ a: integer, b: string });
const withDefault = struct({ name: string, namespace: defaulted(string, "b") });
const conditions = keyed(struct({ type: string, status: string, detail: pair }), "type");
export const status = struct({ replicas: integer, conditions, counts: map(integer) });
const ports = (fields: Record<string, Menu>) =>
  keyed(struct({ port: integer, protocol: defaulted(string, "a"), ...fields }), "port", "protocol");

const embedded: Menu = {
  ...open(struct({ apiVersion: oneOf("v1"), kind: oneOf("Pod"), metadata: struct({ labels }) }, "apiVersion", "kind")),
  "x-kubernetes-embedded-resource": true,
};

/** Each is small, so that a short sequence comes back to the same fields. */
export const SPECS: Record<string, Menu> = {
  Struct: struct({ replicas: integer, size: intOrString, inner: struct({ flag: boolean, deeper: pair }) }),
  Map: struct({ texts: map(string), structs: map(pair), maps: map(map(integer)), sets: map(set(string)) }),
  Keyed: struct({
    items: keyed(struct({ name: string, value: integer, ports: ports({ tags: set(string) }) }), "name"),
  }),
  Set: struct({
    texts: set(string),
    numbers: set(number),
    mixed: set(intOrString),
    inner: struct({ flags: set(boolean) }),
  }),
  Atomic: struct({ ref: atomic(withDefault), rules: list(withDefault), selector: atomic(map(string)), pair }),
  Default: struct({
    mode: defaulted(string, "a"),
    inner: withDefault,
    filled: defaulted(withDefault, {}),
    ports: defaulted(ports({ weight: defaulted(integer, 1) }), [{ port: 1 }]),
    named: map(withDefault),
  }),
  Nullable: struct({
    text: nullable(string),
    both: nullable(defaulted(string, "a")),
    pair: nullable(pair),
    texts: nullable(map(nullable(string))),
    items: nullable(conditions),
    tags: nullable(set(string)),
  }),
  Free: struct({
    anything,
    object: open({ type: "object" }),
    mixed: open(struct({ conditions })),
    values: map(anything),
  }),
  Lenient: open(
    struct({
      inner: struct({ a: integer, stray: anything }),
      items: keyed(struct({ name: string, stray: integer }), "name"),
      whole: list(struct({ a: integer, stray: integer })),
    }),
  ),
  Embedded: struct({ resource: embedded, whole: atomic(open({ type: "object" })) }),
};

function randomMenu(random: Random, depth: number): Menu {
  const fields = () => ({ x: randomField(random, depth - 1), y: randomField(random, depth - 1) });
  if (depth <= 0) return random.pick([string, integer, boolean, intOrString, anything, set(string), list(integer)]);
  return random.pick([
    () => struct(fields()),
    () => struct(fields()),
    () => open(struct(fields())),
    () => atomic(struct(fields())),
    () => map(randomMenu(random, depth - 1)),
    () => atomic(map(randomMenu(random, depth - 1))),
    () => list(struct(fields())),
    () => keyed(struct({ name: string, ...fields() }), "name"),
    () => keyed(atomic(struct({ name: string, ...fields() })), "name"),
    () => ports(fields()),
  ])();
}

export function randomField(random: Random, depth: number): Menu {
  const menu = randomMenu(random, depth - random.below(2));
  const value = { string: "a", integer: 1, boolean: true, object: {}, array: [] }[menu.type ?? ""];
  const field = value !== undefined && random.chance(0.25) ? defaulted(menu, value) : menu;
  return random.chance(0.15) ? nullable(field) : field;
}

/** The schema for the CRD: less the values to try, the content of embedded metadata, and any field called `stray`. */
export function published(menu: Menu): unknown {
  return JSON.parse(
    JSON.stringify(menu, (key, value) => {
      if (key === "stray") return undefined;
      if (key === "metadata") return { type: "object" };
      return value.enum ? string : value;
    }),
  );
}

export function customSubject(name: string, spec: Menu, subresources: object, ownStatus = status): Subject {
  const plural = `${name.toLowerCase()}things`;
  const menu = struct({ metadata, spec, status: ownStatus });
  const version = { name: "v1", served: true, storage: true, subresources };
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.differential.example.com` },
    spec: {
      group: "differential.example.com",
      scope: "Namespaced",
      names: { kind: `${name}Thing`, plural },
      versions: [{ ...version, schema: { openAPIV3Schema: published(menu) } }],
    },
  };
  return { constructor: kindConstructor(readCrd(crd)[0]!), crd, menu };
}

const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };

/** One CRD for each topology, and some that nest them at random. */
export function customSubjects(randomSchemas: number): Subject[] {
  const random = new Random(1);
  return [
    ...Object.entries(SPECS).map(([name, spec]) =>
      customSubject(name, spec, { status: {}, ...(name === "Struct" && { scale }) }),
    ),
    customSubject(
      "StatusDefault",
      pair,
      { status: {} },
      defaulted(struct({ ...withDefault.properties, conditions }), {}),
    ),
    ...Array.from({ length: randomSchemas }, (_, index) => {
      const spec = struct({ x: randomField(random, 3), y: randomField(random, 2) });
      return customSubject(`Random${index}`, spec, index % 3 === 0 ? {} : { status: {} });
    }),
  ];
}
