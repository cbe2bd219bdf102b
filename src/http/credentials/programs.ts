// Finds and starts a program as kubectl does, where Node does otherwise.
import type { SpawnOptions } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, extname, isAbsolute, resolve } from "node:path";
import { credentialsFailed } from "../no-reply.js";

export interface Invocation {
  readonly file: string;
  readonly args: readonly string[];
  readonly options?: Pick<SpawnOptions, "windowsVerbatimArguments">;
}

/** A command's absolute path. A bare one is looked for on our PATH; Node would look on the PATH that it is given. */
export function findProgram(command: string): string | undefined {
  const onPath = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const folders = /[/\\]/.test(command) ? ["."] : onPath;
  return folders.flatMap((folder) => fileNames(command).map((name) => resolve(folder, name))).find(isProgram);
}

function fileNames(command: string): string[] {
  if (process.platform !== "win32") return [command];
  const extensions = (process.env.PATHEXT || ".com;.exe;.bat;.cmd").toLowerCase().split(";").filter(Boolean);
  return [...(extname(command) ? [command] : []), ...extensions.map((extension) => command + extension)];
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Node runs a batch file only through cmd.exe, and quotes nothing for it. `plugin` names the program in errors. */
export function invocationOf(plugin: string, file: string, args: readonly string[]): Invocation {
  if (process.platform !== "win32" || !/\.(cmd|bat)$/i.test(file)) return { file, args };
  const words = [file, ...args];
  if (words.some((word) => /["%\r\n]/.test(word))) {
    throw credentialsFailed(`${plugin} is a batch file, so its path and args cannot hold ", % or a line break.`);
  }
  const quoted = words.map((word) => (/^[\w./:@-]+$/.test(word) ? word : `"${word.replace(/\\+$/, "$&$&")}"`));
  return {
    file: process.env.ComSpec ?? "cmd.exe",
    args: ["/d", "/v:off", "/s", "/c", `"${quoted.join(" ")}"`],
    options: { windowsVerbatimArguments: true },
  };
}
