import { expect, test } from "vitest";
import { emitKind } from "../../../src/generator/emit/emit.js";
import { readCrd } from "../../../src/openapi/read-crd.js";
import { createApplier, unstructured } from "../../../src/index.js";
import { constructorOf, crdOf, object } from "../../scenarios/kinds.js";
import { describeOnCluster } from "../../support/describe-cluster.js";

const plain = { type: "string" };
const defaulted = { ...plain, default: "a" };
const base = crdOf("Dial", {});
const version = (name: string, storage: boolean, fields: object) => ({
  name,
  served: true,
  storage,
  schema: { openAPIV3Schema: object({ spec: object(fields) }) },
});
const versions = [
  version("v1", true, {
    both: defaulted,
    newer: plain,
    x: object({ shared: defaulted }),
    y: object({ shared: plain }),
  }),
  version("v2", false, {
    both: defaulted,
    newer: defaulted,
    x: object({ shared: defaulted }),
    y: object({ shared: defaulted }),
  }),
];
const crd = { ...base, spec: { ...base.spec, versions } };

/** The fields that the types of replies promise, for each version. */
function promised(document: object): string[][] {
  return readCrd(JSON.parse(JSON.stringify(document))).map((kind) => {
    const [text = ""] = emitKind(kind, {
      docs: false,
      emit: "ts",
      importExtension: "js",
      defaults: "present",
    }).values();
    return Array.from(text.matchAll(/^ {2}(\w+): string;/gm), ([, name]) => name!);
  });
}

test("--defaults present promises only the defaults of the stored version", () => {
  expect(promised(crd)).toEqual([["both", "shared"], ["both"]]);
});

test("behind a conversion webhook, it promises nothing of the other versions", () => {
  expect(promised({ ...crd, spec: { ...crd.spec, conversion: { strategy: "Webhook" } } })).toEqual([
    ["both", "shared"],
    [],
  ]);
});

describeOnCluster("a read at a version that is not stored", {}, (cluster) => {
  test("has only the defaults of the stored one", async () => {
    const applier = createApplier({ fieldManager: "app", kubeConfig: cluster().kubeConfig });
    await applier.applyAll([unstructured(crd)], { wait: true });
    await applier.apply(constructorOf(crd, 0)("a").withSpec({}));
    expect((await applier.get(constructorOf(crd, 1), "a"))?.spec).toStrictEqual({ both: "a" });
  });
});
