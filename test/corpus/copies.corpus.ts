// Wherever a CRD embeds a built-in shape, a value of a reply must go into the other side's setter with no cast.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { loadAll } from "js-yaml";
import { afterAll, expect, test } from "vitest";
import { innermost, runtimeType } from "../../src/generator/model/nested-objects.js";
import { emitKind } from "../../src/generator/emit/emit.js";
import { kindModule } from "../../src/generator/model/kind-module.js";
import { readCrd } from "../../src/openapi/read-crd.js";
import type { SourceKind, SourceObject, SourceSchema } from "../../src/openapi/source-schema.js";
import { memberSchema, type Schema } from "../../src/schema/schema.js";
import { plainSetterName } from "../../src/schema/setter-names.js";
import { Project } from "../support/project.js";
import { CORPUS, yamlFiles } from "./corpus-files.js";

/** A built-in shape, by one field that holds it. */
interface Shape {
  readonly holder: string;
  readonly field: string;
  readonly schema: Schema;
  readonly fields: readonly string[];
}

const itemOf = (schema: Schema): Schema => (schema.type === "list" ? schema.items : schema);
const at = (schema: Schema, ...path: string[]): Schema =>
  path.reduce((parent, field) => memberSchema(itemOf(parent), field)!, schema);
const fieldsOf = (schema: Schema): string[] => (schema.type === "object" ? [...schema.fields().keys()] : []);
const shapesIn = (holder: string, parent: Schema, ...fields: string[]): Shape[] =>
  fields.map((field) => ({ holder, field, schema: at(parent, field), fields: fieldsOf(itemOf(at(parent, field))) }));

const deploymentSpec = at(Deployment["~kind"].schema, "spec");
const pod = at(deploymentSpec, "template", "spec");
const SHAPES = [
  ...shapesIn("apps.DeploymentSpec", deploymentSpec, "selector"),
  ...shapesIn("core.PodSpec", pod, "containers", "volumes", "affinity", "tolerations", "securityContext"),
  ...shapesIn("core.PodSpec", pod, "topologySpreadConstraints"),
  ...shapesIn("core.Container", at(pod, "containers"), "securityContext", "resources", "env", "envFrom"),
  ...shapesIn("core.Container", at(pod, "containers"), "volumeMounts", "livenessProbe"),
];

/** The shape with which an object shares the most fields, if that is over two thirds of all that either has. */
function shapeOf(object: SourceObject, name: string): Shape | undefined {
  const likeness = ({ fields }: Shape) => {
    const shared = fields.filter((field) => object.fields().has(field)).length;
    return shared / (fields.length + object.fields().size - shared);
  };
  const best = SHAPES.reduce((a, b) => (likeness(b) > likeness(a) ? b : a));
  // Just two thirds is mostly a chance pair of `name` and `value`, so then the field must be called alike too.
  return likeness(best) > 2 / 3 || (likeness(best) === 2 / 3 && name === best.field) ? best : undefined;
}

interface Place {
  readonly path: string;
  readonly parent: SourceObject;
  readonly field: string;
  readonly schema: SourceSchema;
  readonly shape: Shape;
}

function* placesIn(parent: SourceObject, path: string): Generator<Place> {
  for (const [field, schema] of parent.fields()) {
    const held = innermost(schema);
    if (held.type !== "object" || runtimeType(held)) continue;
    const shape = shapeOf(held, field);
    if (shape) yield { path: `${path}.${field}`, parent, field, schema, shape };
    yield* placesIn(held, `${path}.${field}`);
  }
}

/** A field as it is if both sides hold the shape alike, else one item of it, wrapped as the other side needs. */
function adapt(value: string, from: Schema, to: Schema): string {
  const inner = (schema: Schema) => (schema.type === "map" ? schema.values : itemOf(schema));
  if (from.type === to.type && inner(from).type === inner(to).type) return from.nullable ? `${value}!` : value;
  if (from.type !== "object") return adapt(`Object.values(${value}!)[0]!`, inner(from), to);
  const item = adapt(`${value}!`, from, inner(to));
  return to.type === "list" ? `[${item}]` : `{ key: ${item} }`;
}

/** Both copies at a place, each a line of code. */
function copiesAt({ parent, field, schema, shape }: Place, kind: SourceKind, names: ReturnType<typeof kindModule>) {
  const own = parent === kind.schema ? names.kinds[0]!.names : names.typeOf(parent).names;
  const copy = (from: string, to: string, source: [string, Schema], target: [string, Schema]) => {
    const value = adapt(`from[${JSON.stringify(source[0])}]`, source[1], target[1]);
    return `(from: ${from}, to: ${to}) => to.${plainSetterName(target[0])}(${value});`;
  };
  return {
    "to built-in": copy(`crd.${own.object}`, `${shape.holder}Builder`, [field, schema], [shape.field, shape.schema]),
    "to CRD": copy(shape.holder, `crd.${own.builder}`, [shape.field, shape.schema], [field, schema]),
  };
}

function* corpusKinds(): Generator<SourceKind> {
  for (const name of readdirSync(CORPUS).filter((name) => existsSync(join(CORPUS, name, "crds")))) {
    for (const file of yamlFiles(name, "crds")) {
      const documents = loadAll(readFileSync(file, "utf8")) as ({ kind?: string } | null)[];
      for (const document of documents) if (document?.kind === "CustomResourceDefinition") yield* readCrd(document);
    }
  }
}

/** Why a copy may rightly be refused, by what the compiler says. */
const REASONS: [string, RegExp][] = [
  ["the source may lack the key that the list merges by", /is optional in type .* but required in type/],
  ["the CRD takes only a number where a port may be a name", /'port' are incompatible.\s+Type 'string \| number'/],
];

const project = new Project();
afterAll(() => project.remove());

test("embedded built-in shapes are copied each way", async () => {
  const HEAD = [
    'import type * as apps from "gen-applyconfig/k8s/apps/v1";',
    'import type * as core from "gen-applyconfig/k8s/core/v1";',
  ];
  const copies: { label: string; direction: string; position: string }[] = [];
  for (const kind of corpusKinds()) {
    const places = [...placesIn(kind.schema, `${kind.apiVersion} ${kind.kind}`)];
    if (places.length === 0) continue;
    const module = kindModule(kind);
    const file = `copies/${copies.length}.ts`;
    const lines = [...HEAD, `import type * as crd from "../${module.path}.js";`];
    for (const place of places) {
      for (const [direction, line] of Object.entries(copiesAt(place, kind, module))) {
        copies.push({ label: place.path, direction, position: `${file}(${lines.push(line)}` });
      }
    }
    project.write(Object.fromEntries(emitKind(kind, { docs: false, emit: "ts", importExtension: "js" })));
    project.write({ [file]: lines.join("\n") });
  }

  const output = await project.tsc(["copies"], { noUnusedLocals: false, skipLibCheck: true });
  const errors = new Map(
    output
      .split(/\n(?=\S)/)
      .filter(Boolean)
      .map((error) => [error.split(",")[0], error]),
  );
  const counts: Record<string, number> = {};
  const unexplained: string[] = [];
  for (const { label, direction, position } of copies) {
    const error = errors.get(position);
    errors.delete(position);
    const verdict = error ? REASONS.find(([, pattern]) => pattern.test(error))?.[0] : "compiles";
    if (!verdict) unexplained.push(`${label}, ${direction}: ${error}`);
    counts[`${direction}: ${verdict}`] = (counts[`${direction}: ${verdict}`] ?? 0) + 1;
  }
  console.log(`${copies.length / 2} places`, counts);
  expect([...errors.values()]).toEqual([]);
  expect(unexplained).toEqual([]);
  expect(counts["to built-in: compiles"]! + counts["to CRD: compiles"]!).toBeGreaterThan(copies.length * 0.9);
});
