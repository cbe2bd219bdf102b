import { join } from "node:path";
import { build } from "esbuild";
import { Project, TSC } from "../../test/support/project.js";
import type { BenchContext, Figure } from "../suite.js";
import { describe, inTurns, measure, type Usage } from "./usage.js";

const program = (
  module: string,
): string => `import { ServiceMonitor } from "./generated/monitoring.coreos.com/v1/${module}.js";

const monitor = ServiceMonitor("web", "prod").withSpec((spec) =>
  spec.withSelector({ matchLabels: { app: "web" } }).withEndpoints([{ port: "metrics", interval: "30s" }]),
);
console.log(JSON.stringify(monitor));
`;

/** As `tsc --init` sets them. */
const compilerOptions = {
  target: "esnext",
  module: "nodenext",
  types: [],
  strict: true,
  skipLibCheck: true,
  noEmit: true,
};

/** What generated code costs the program that uses it. */
export async function* output({ corpus }: BenchContext): AsyncGenerator<Figure> {
  const project = new Project({
    "own.ts": program("kinds/ServiceMonitor"),
    "index.ts": program("index"),
    "empty.ts": "export {};\n",
  });
  try {
    await project.cli([join(corpus, "prometheus-operator/crds")]);
    await build({
      entryPoints: [project.path("index.ts")],
      bundle: true,
      minify: true,
      format: "esm",
      outfile: project.path("bundle.js"),
    });
    const { stdout } = await project.start(["bundle.js"]).result;
    if (JSON.parse(stdout).spec.endpoints[0].port !== "metrics") throw new Error(`The bundle printed ${stdout}`);
    const size = Buffer.byteLength(project.read("bundle.js"));
    yield {
      name: "minified bundle of one ServiceMonitor, in kB",
      detail: "esbuild, through the version's index",
      value: size / 1000,
    };

    const check = (name: string) => () => {
      project.write({ "tsconfig.json": JSON.stringify({ compilerOptions, files: [name] }) });
      return measure(project, [TSC]);
    };
    const [ours, empty] = (await inTurns(9, check("own.ts"), check("empty.ts"))) as [Usage, Usage];
    const detail = `${describe(ours)}; empty ${describe(empty)}`;
    yield {
      name: "tsc on that program, CPU against an empty one",
      detail,
      value: ours.seconds / empty.seconds,
    };
  } finally {
    project.remove();
  }
}
