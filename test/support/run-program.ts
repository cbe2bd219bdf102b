import { execFile, type ExecFileOptions } from "node:child_process";
import { join } from "node:path";

export const PROJECT_ROOT = join(import.meta.dirname, "..", "..");

export interface CommandResult {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Resolves with any exit code, and rejects if the program could not start or was killed. */
export function runCommand(
  program: string,
  args: readonly string[],
  { input, ...options }: ExecFileOptions & { input?: string | undefined } = {},
): Promise<CommandResult> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { maxBuffer: 2 ** 29, ...options, encoding: "utf8" },
      (error, stdout, stderr) => {
        const code = error ? error.code : 0;
        if (typeof code === "number") resolve({ code, stdout, stderr });
        else reject(error);
      },
    );
    // A program that fails before it reads its input is reported by its exit code.
    child.stdin!.on("error", () => {}).end(input);
  });
}

/** Resolves with standard output, and rejects with all the output unless the exit code is 0. */
export async function outputOf(...command: Parameters<typeof runCommand>): Promise<string> {
  const { code, stdout, stderr } = await runCommand(...command);
  if (code !== 0) throw new Error(`${command[0]} ${command[1].join(" ")} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Runs a module in a process of its own, with the sources importable from the project's root. */
export function runProgram(source: string): Promise<CommandResult> {
  const args = ["--import", "tsx", "--input-type=module", "--eval", source];
  return runCommand(process.execPath, args, { cwd: PROJECT_ROOT, timeout: 90_000 });
}
