// npm run test:corpus -- DIR [--all]. With --all, tsc checks all of aws, not only its EC2 part, and the fake gets
// every aws example and more changes to each.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unpackedCorpus } from "../support/corpus.js";
import { PROJECT_ROOT } from "../support/run-program.js";

const [folder, ...flags] = process.argv.slice(2);
if (!folder) {
  console.error("Usage: npm run test:corpus -- CORPUS [--all] [vitest's arguments]");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "gen-applyconfig-corpus-"));
try {
  const env = { ...process.env, CORPUS: unpackedCorpus(folder, scratch), CORPUS_ALL: String(flags.includes("--all")) };
  const vitest = [
    join(PROJECT_ROOT, "node_modules/vitest/vitest.mjs"),
    "run",
    "--config",
    "test/corpus/vitest.config.ts",
  ];
  const rest = flags.filter((flag) => flag !== "--all");
  process.exitCode =
    spawnSync(process.execPath, [...vitest, ...rest], { cwd: PROJECT_ROOT, env, stdio: "inherit" }).status ?? 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
