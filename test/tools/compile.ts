import { pathToFileURL } from "node:url";
import type { Applicable } from "gen-applyconfig";
import { expect } from "vitest";
import type { Project } from "../support/project.js";

/** Compiles a module of a project under strict `tsc`, runs it, and gives its exports in the order of its text. */
export async function compiledExports(project: Project, file: string): Promise<Record<string, Applicable<unknown>>> {
  const options = { noEmit: false, rootDir: ".", outDir: "out", skipLibCheck: true };
  expect(await project.tsc([file], options)).toBe("");
  const compiled = project.path(`out/${file.replace(/\.ts$/, ".js")}`);
  const module = await import(pathToFileURL(compiled).href);
  const names = [...project.read(file).matchAll(/^export const (\w+) =/gm)].map(([, name]) => name!);
  expect(names.toSorted()).toEqual(Object.keys(module).sort());
  return Object.fromEntries(names.map((name) => [name, module[name]]));
}
