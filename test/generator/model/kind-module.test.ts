import { expect, test } from "vitest";
import { kindModule } from "../../../src/generator/model/kind-module.js";
import { readCrd } from "../../../src/openapi/read-crd.js";
import { object, sampleCrd, text } from "../../support/sample-crds.js";

const [one, two] = [object({ one: text }), object({ two: text })];

test.each([
  ["by the last field", { tls: one, "auto-scaler": two }, ["Spec", "AutoScaler", "Tls"]],
  [
    "by as much of the path as tells them apart",
    { a: object({ tls: one }), b: object({ tls: two }) },
    ["Spec", "A", "B", "ATls", "BTls"],
  ],
  [
    "once if equal, where they stand nearest the root",
    { a: object({ deep: one }), z: { type: "array", items: one } },
    ["Spec", "A", "Z"],
  ],
  ["once if only their own descriptions differ", { a: { ...one, description: "x" }, b: one }, ["Spec", "A"]],
  [
    "apart if their fields' descriptions differ",
    { a: one, b: object({ one: { ...text, description: "x" } }) },
    ["Spec", "A", "B"],
  ],
  ["around the kind's own names", { thing: one, thingBuilder: two }, ["Spec", "SpecThing", "ThingSpecThingBuilder"]],
  ["whatever the field is called", { "3d": one, 名: two }, ["Spec", "_3d", "Field"]],
])("nested types are named %s", (_how, properties, wanted) => {
  const { types } = kindModule(readCrd(sampleCrd("Thing", properties))[0]!);
  expect(types.map(({ names }) => names.object)).toEqual(wanted);
});

test("a field that shares another's type has a name of its own, which never displaces a type's", () => {
  const properties = {
    a: object({ tls: two }),
    liveness: one,
    readiness: one,
    tls: one,
    z: object({ readiness: one }),
  };
  const { types } = kindModule(readCrd(sampleCrd("Thing", properties))[0]!);
  const aliases = types.flatMap((type) => Array.from(type.aliases.values(), ({ names }) => names.object));
  expect(types.map(({ names }) => names.object)).toEqual(["Spec", "A", "Liveness", "Z", "Tls"]);
  expect(aliases).toEqual(["Readiness", "SpecTls"]);
});
