// Makes dist/commonjs from the compiler's output. Node itself can require the ES modules, but Jest cannot, and
// TypeScript's `node16` lets CommonJS import only what is declared as CommonJS.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { build } from "esbuild";
import { globSync } from "tinyglobby";

const OUT = "dist/commonjs";
const RELATIVE_IMPORT = /(?<=(?:from |import\()")(\.[^"]*)\.js(?=")/g;

const compiled = (patterns, extension) =>
  globSync(patterns).map((source) => join("dist", source.replace(/\.ts$/, extension)));

/** Each module stays a file of its own, so that an entry point loads no more than it does as an ES module. */
const fileByFile = {
  name: "file-by-file",
  setup(bundler) {
    bundler.onLoad({ filter: /./ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll(
        "import.meta.url",
        'require("node:url").pathToFileURL(__filename).href',
      ),
    }));
    // Given only a path, esbuild forgets that the file is an ES module, and so finds the `default` of a dual package.
    bundler.onResolve({ filter: /./ }, ({ kind, path }) =>
      kind === "entry-point"
        ? { path: resolve(path) }
        : { path: path.replace(/^(\..*)\.js$/, "$1.cjs"), external: true },
    );
  },
};

async function writeModules() {
  await build({
    entryPoints: compiled(["src/**/*.ts", "!src/cli", "!src/tools", "generated/**/*.ts"], ".js"),
    outbase: "dist",
    outdir: OUT,
    outExtension: { ".js": ".cjs" },
    bundle: true,
    format: "cjs",
    platform: "node",
    supported: { "dynamic-import": false },
    plugins: [fileByFile],
    logOverride: { "empty-import-meta": "error" },
  });
}

/** Only those that an entry point leads to. */
function writeDeclarations() {
  const files = new Set(compiled(["src/*.ts", "generated/**/*.ts"], ".d.ts"));
  for (const file of files) {
    const text = readFileSync(file, "utf8");
    for (const [, path] of text.matchAll(RELATIVE_IMPORT)) files.add(join(dirname(file), `${path}.d.ts`));
    const copy = join(OUT, relative("dist", file).replace(/\.ts$/, ".cts"));
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, text.replace(RELATIVE_IMPORT, "$1.cjs"));
  }
}

rmSync(OUT, { recursive: true, force: true });
await writeModules();
writeDeclarations();
