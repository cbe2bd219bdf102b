import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CLI, Project } from "../../test/support/project.js";
import { describe, inTurns, measure, type Usage } from "../generator/usage.js";
import type { BenchContext, Figure } from "../suite.js";

/** `lint` and `diff` on all of aws, beside a cold run of the generator. */
export async function* crdTools({ corpus }: BenchContext): AsyncGenerator<Figure> {
  const aws = join(corpus, "aws/crds");
  const project = new Project();
  try {
    for (const [index, name] of readdirSync(aws).sort().entries()) {
      const text = readFileSync(join(aws, name), "utf8");
      const changed = text.replace(/^( +)forProvider:$/gm, "$1added:\n$1  type: string\n$&");
      project.write({ [`some/${name}`]: index % 10 === 0 ? changed : text, [`every/${name}`]: changed });
    }
    const generate = (): Promise<Usage> => {
      for (const folder of ["generated", "node_modules/.cache"])
        rmSync(project.path(folder), { recursive: true, force: true });
      return measure(project, [CLI, aws]);
    };
    const tools = {
      lint: () => measure(project, [CLI, "lint", aws], 1),
      "diff, every tenth file changed": () => measure(project, [CLI, "diff", "some", aws], 1),
      "diff, every file changed": () => measure(project, [CLI, "diff", "every", aws], 1),
    };
    const [base, ...usages] = (await inTurns(3, generate, ...Object.values(tools))) as [Usage, ...Usage[]];
    for (const [index, name] of Object.keys(tools).entries()) {
      const usage = usages[index]!;
      const detail = `${describe(usage)}; generating ${describe(base)}`;
      yield { name: `${name}, CPU against generating`, detail, value: usage.seconds / base.seconds };
      yield { name: `${name}, memory against generating`, detail, value: usage.megabytes / base.megabytes };
    }
  } finally {
    project.remove();
  }
}
