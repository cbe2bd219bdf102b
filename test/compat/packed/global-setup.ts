import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { createProject, pack, snapshot, TYPESCRIPT } from "./consumer.js";

declare module "vitest" {
  interface ProvidedContext {
    /** Holds `repository`, `tools`, `plain` (a project with the package installed) and the checks' own projects. */
    root: string;
    tarball: string;
  }
}

export default async function setUp(project: TestProject): Promise<() => void> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "gen-applyconfig-package-")));
  const remove = () => rmSync(root, { recursive: true, force: true });
  try {
    await snapshot(join(root, "repository"));
    const tarball = await pack(join(root, "repository"));
    const compilers = Object.entries(TYPESCRIPT).map(([name, range]) => `typescript-${name}@npm:typescript@${range}`);
    await createProject(join(root, "tools"), "publint@0.3", "@arethetypeswrong/cli@0.18", ...compilers);
    await createProject(join(root, "plain"), tarball);
    project.provide("root", root);
    project.provide("tarball", tarball);
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
