// npm run bench -- [CORPUS] [name...]. It reports, and fails only if it could not measure.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { unpackedCorpus } from "../test/support/corpus.js";
import { showPeer } from "./peers.js";
import type { BenchContext, Suite } from "./suite.js";

const suites: Record<string, () => Promise<Suite>> = {
  skipping: async () => (await import("./applier/skipping.js")).skipping,
  "apply-all": async () => (await import("./applier/apply-all.js")).applyAll,
  engine: async () => (await import("./engine/scaling.js")).scaling,
  fake: async () => (await import("./testing/fake-scaling.js")).fakeScaling,
  convergence: async () => (await import("./testing/convergence.js")).convergence,
  builders: async () => (await import("./builder/builders.js")).builders,
  generator: async () => (await import("./generator/speed.js")).smallInputs,
  output: async () => (await import("./generator/output.js")).output,
  "generator-aws": async () => (await import("./generator/speed.js")).allOfAws,
  "crd-tools": async () => (await import("./tools/crd-tools.js")).crdTools,
  client: async () => (await import("./client/cpu.js")).cpu,
  "client-settled": async () => (await import("./client/cpu.js")).settled,
  "client-peers": async () => (await import("./client/cpu.js")).peers,
  watch: async () => (await import("./client/watch.js")).watch,
  operator: async () => (await import("./controller/scale.js")).scale,
  reads: async () => (await import("./controller/reads.js")).reads,
  "client-soak": async () => (await import("./client/flatness.js")).flatness,
};

const isSuite = (name: string) => Object.hasOwn(suites, name);
const chosen = process.argv.slice(2).filter(isSuite);
const [folder, ...unknown] = process.argv.slice(2).filter((argument) => !isSuite(argument));
if (unknown.length > 0 || (folder && !existsSync(resolve(process.env.INIT_CWD ?? ".", folder)))) {
  console.error(`${unknown[0] ?? folder} is neither a benchmark nor the corpus's folder.`);
  console.error(`Usage: npm run bench -- [CORPUS] [name...]\nNames: ${Object.keys(suites).join(", ")}`);
  process.exit(2);
}

const temporary = mkdtempSync(join(tmpdir(), "gen-applyconfig-bench-"));
let corpus: string | undefined;

async function run(name: string): Promise<void> {
  const context: BenchContext = {
    get corpus() {
      if (!folder) throw new Error(`It reads the corpus: npm run bench -- CORPUS ${name}`);
      return (corpus ??= unpackedCorpus(folder, join(temporary, "corpus")));
    },
    scratch: mkdtempSync(join(temporary, name)),
    peer: showPeer,
  };
  const suite = await suites[name]!();
  for await (const figure of suite(context)) {
    if (!Number.isFinite(figure.value)) throw new Error(`${figure.name} came out as ${figure.value}.`);
    console.log(`  ${figure.name}: ${Number(figure.value.toPrecision(3))}\n    ${figure.detail}`);
  }
}

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of chosen.length > 0 ? chosen : Object.keys(suites)) {
  console.log(`\n${name}`);
  await run(name).catch((error: unknown) => {
    console.error(`Could not measure ${name}. ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  });
}
rmSync(temporary, { recursive: true, force: true });
