// npm run bench -- DIR [suite...]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { unpackedCorpus } from "../test/support/corpus.js";
import type { Figure, Suite } from "./suite.js";

const suites: Record<string, () => Promise<Suite>> = {
  skipping: async () => (await import("./applier/skipping.js")).skipping,
  "apply-all": async () => (await import("./applier/apply-all.js")).applyAll,
  engine: async () => (await import("./engine/scaling.js")).scaling,
  generator: async () => (await import("./generator/speed.js")).smallInputs,
  output: async () => (await import("./generator/output.js")).output,
  "generator-aws": async () => (await import("./generator/speed.js")).allOfAws,
  "crd-tools": async () => (await import("./tools/crd-tools.js")).crdTools,
  client: async () => (await import("./client/cpu.js")).cpu,
  "client-soak": async () => (await import("./client/flatness.js")).flatness,
};

function show({ name, detail, value, atMost, atLeast }: Figure): void {
  const met = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const goal = atMost !== undefined ? `at most ${atMost}` : atLeast !== undefined ? `at least ${atLeast}` : undefined;
  console.log(
    `  ${name}: ${Number(value.toPrecision(3))}${goal ? ` (${goal}: ${met ? "met" : "MISSED"})` : ""}\n    ${detail}`,
  );
  if (!met) process.exitCode = 1;
}

const [folder, ...chosen] = process.argv.slice(2);
if (!folder || chosen.some((name) => !Object.hasOwn(suites, name))) {
  console.error(`Usage: npm run bench -- CORPUS [suite...]\nSuites: ${Object.keys(suites).join(", ")}`);
  process.exit(2);
}

const temporary = mkdtempSync(join(tmpdir(), "gen-applyconfig-bench-"));
try {
  const corpus = unpackedCorpus(folder, join(temporary, "corpus"));
  console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`);
  for (const name of chosen.length > 0 ? chosen : Object.keys(suites)) {
    console.log(`\n${name}`);
    const suite = await suites[name]!();
    for await (const figure of suite({ corpus, scratch: mkdtempSync(join(temporary, name)) })) show(figure);
  }
} finally {
  rmSync(temporary, { recursive: true, force: true });
}
