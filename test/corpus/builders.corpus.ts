import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { expect, test } from "vitest";
import { isCrd, readCrd } from "../../src/openapi/read-crd.js";
import { checkSameValues } from "../builder/same-values.js";
import { CORPUS, yamlFiles } from "./corpus-files.js";

const projects = readdirSync(CORPUS).filter((name) => existsSync(join(CORPUS, name, "crds")));

test.for(projects)("setters, callbacks, configs and merge give the same JSON, and lose nothing: %s", (name) => {
  // The CRDs of aws come from one generator, and are much alike.
  const step = name === "aws" && process.env.CORPUS_ALL !== "true" ? 50 : 1;
  const files = yamlFiles(name, "crds").filter((_, index) => index % step === 0);
  const crds = files.flatMap((file) => loadAll(readFileSync(file, "utf8")).filter(isCrd));
  const kinds = crds.flatMap((crd) => readCrd(crd));
  expect(kinds.length).toBeGreaterThan(0);
  for (const kind of kinds) checkSameValues(kind, 30);
});
