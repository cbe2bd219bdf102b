import { execFile, type ChildProcess, type ExecFileOptions } from "node:child_process";
import { join } from "node:path";

export const PROJECT_ROOT = join(import.meta.dirname, "..", "..");

export interface CommandResult {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** `result` resolves with any exit code, which is -1 if a signal ended the program, and rejects if it could not start. */
export function startCommand(
  program: string,
  args: readonly string[],
  { input, ...options }: ExecFileOptions & { input?: string | Buffer | undefined } = {},
): { child: ChildProcess; result: Promise<CommandResult> } {
  let child!: ChildProcess;
  const result = new Promise<CommandResult>((resolve, reject) => {
    child = execFile(program, args, { maxBuffer: 2 ** 29, ...options, encoding: "utf8" }, (error, stdout, stderr) => {
      if (typeof error?.code === "string") reject(error);
      else resolve({ code: child.exitCode ?? -1, stdout, stderr });
    });
  });
  // A program that fails before it reads its input is reported by its exit code.
  child.stdin!.on("error", () => {}).end(input);
  return { child, result };
}

/** Resolves with any exit code, and rejects if the program could not start or was killed. */
export async function runCommand(...command: Parameters<typeof startCommand>): Promise<CommandResult> {
  const { child, result } = startCommand(...command);
  const ended = await result;
  if (child.signalCode)
    throw new Error(`${command[0]} was ended by ${child.signalCode}:
${ended.stderr}`);
  return ended;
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
