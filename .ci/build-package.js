// Makes the compiler's output ready to pack, and adds dist/commonjs. Node itself can require the ES modules, but Jest
// cannot, and TypeScript's `node16` lets CommonJS import only what is declared as CommonJS.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, posix, resolve } from "node:path";
import { build } from "esbuild";
import { globSync } from "tinyglobby";

const OUT = "dist/commonjs";
const RELATIVE_IMPORT = /(?<=(?:from |import\()")(\.[^"]*)\.js(?=")/g;

const compiled = (patterns, extension) =>
  globSync(patterns).map((source) => posix.join("dist", source.replace(/\.ts$/, extension)));

/**
 * By path, the text of the entry points and of the chunks that they share. Each loads no more than it does as an ES module,
 * and hundreds of small files would take twice the room.
 */
async function chunksOfSource() {
  const { outputFiles } = await build({
    entryPoints: compiled(["src/*.ts"], ".js"),
    outdir: "dist/src",
    allowOverwrite: true,
    write: false,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
  });
  return new Map(outputFiles.map(({ path, text }) => [path, text]));
}

/** Turns each chunk or module into a file of its own. */
const fileByFile = (chunks) => ({
  name: "file-by-file",
  setup(bundler) {
    bundler.onLoad({ filter: /./ }, ({ path }) => ({
      contents: (chunks.get(path) ?? readFileSync(path, "utf8")).replaceAll(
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
});

async function writeModules() {
  const chunks = await chunksOfSource();
  await build({
    entryPoints: [...chunks.keys(), ...compiled(["generated/**/*.ts"], ".js")],
    outbase: "dist",
    outdir: OUT,
    outExtension: { ".js": ".cjs" },
    bundle: true,
    format: "cjs",
    platform: "node",
    supported: { "dynamic-import": false },
    plugins: [fileByFile(chunks)],
    logOverride: { "empty-import-meta": "error" },
  });
}

/** The declaration files that an entry point leads to. No user's compiler reads the others. */
function publicDeclarations() {
  const files = new Set(compiled(["src/*.ts", "generated/**/*.ts"], ".d.ts"));
  for (const file of files) {
    const imports = readFileSync(file, "utf8").matchAll(RELATIVE_IMPORT);
    for (const [, path] of imports) files.add(posix.join(dirname(file), `${path}.d.ts`));
  }
  return [...files];
}

function copyDeclaration(file) {
  const copy = posix.join(OUT, posix.relative("dist", file).replace(/\.ts$/, ".cts"));
  mkdirSync(dirname(copy), { recursive: true });
  writeFileSync(copy, readFileSync(file, "utf8").replace(RELATIVE_IMPORT, "$1.cjs"));
}

rmSync(OUT, { recursive: true, force: true });
await writeModules();

const declarations = publicDeclarations();
declarations.forEach(copyDeclaration);
const packed = declarations.filter((file) => file.startsWith("dist/src/")).map((file) => file.replace("dist/src", "!"));
writeFileSync("dist/src/.npmignore", ["*.d.ts", ...packed, ""].join("\n"));
