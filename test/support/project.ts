import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { PROJECT_ROOT, startCommand, type CommandResult } from "./run-program.js";
import { STRICT_OPTIONS } from "./strict-options.js";

export const CLI = join(PROJECT_ROOT, "dist/src/cli/main.js");
export const TSC = join(PROJECT_ROOT, "node_modules/typescript/bin/tsc");
/** Node's flags for the compiler, which with the default young heap spends much of its time collecting garbage. */
export const ROOMY_HEAP = ["--min-semi-space-size=64", "--max-semi-space-size=64"];

export interface RunOptions {
  readonly input?: string | Buffer;
  readonly env?: NodeJS.ProcessEnv;
}

/** A user's project in a temporary folder, with the built package installed. */
export class Project {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "gen-applyconfig-project-")));

  constructor(files: Record<string, string | Buffer> = {}) {
    this.write({ "package.json": '{ "type": "module" }', ...files });
    mkdirSync(this.path("node_modules"));
    symlinkSync(PROJECT_ROOT, this.path("node_modules/gen-applyconfig"), "junction");
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  write(files: Record<string, string | Buffer>): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  /** The text of every file under a folder, by its path from there. */
  snapshot(name = "generated"): Record<string, string> {
    const entries = readdirSync(this.path(name), { recursive: true, withFileTypes: true });
    const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
    return Object.fromEntries(
      files.sort().map((file) => [relative(this.path(name), file), readFileSync(file, "utf8")]),
    );
  }

  /** Starts Node in the project. KUBECONFIG names no cluster unless `env` does. */
  start(args: readonly string[], { input, env }: RunOptions = {}): ReturnType<typeof startCommand> {
    return startCommand(process.execPath, args, {
      cwd: this.folder,
      input,
      env: { ...process.env, KUBECONFIG: this.path("no-kubeconfig"), ...env },
    });
  }

  cli(args: readonly string[], options?: RunOptions): Promise<CommandResult> {
    return this.start([CLI, ...args], options).result;
  }

  /** Resolves with the compiler's errors, which are empty if all is well. */
  async tsc(include: readonly string[], compilerOptions: object = {}): Promise<string> {
    this.write({
      "tsconfig.json": JSON.stringify({
        compilerOptions: { ...STRICT_OPTIONS, lib: ["es2022"], noEmit: true, ...compilerOptions },
        include,
      }),
    });
    const { code, stdout, stderr } = await this.start([...ROOMY_HEAP, TSC]).result;
    return code === 0 ? "" : stdout + stderr || `tsc ended with ${code}`;
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
