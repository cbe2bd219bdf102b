import { generate, type GenerateOptions, type GenerateResult } from "gen-applyconfig/generator";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { Project } from "./project.js";

/** Objects as one YAML file, with every string that kubectl would misread in quotes. */
export function yamlOf(...objects: readonly object[]): string {
  return objects.map((each) => stringify(each, { version: "1.1", aliasDuplicateObjects: false })).join("---\n");
}

/** A project that lasts for one test. */
export function testProject(files: Record<string, string | Buffer> = {}): Project {
  const project = new Project(files);
  onTestFinished(() => project.remove());
  return project;
}

/** Runs the library in this process, from the project's `crds` to its `generated`. */
export function generateIn(project: Project, options: GenerateOptions = {}): Promise<GenerateResult> {
  const { sources = ["crds"], out = "generated" } = options;
  return generate({ ...options, sources: sources.map((source) => project.path(source)), out: project.path(out) });
}
