// npx tsx test/compat/freeze.ts CHECKOUT OUT: records what the built release in CHECKOUT offers and stores.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import ts from "typescript";
import { parseAllDocuments } from "yaml";
import { startCluster } from "../support/cluster.js";
import { outputOf } from "../support/run-program.js";
import { reportCommands } from "./command-report.js";
import { NAMESPACES, store } from "./stored-objects.js";

const [checkout, out] = process.argv.slice(2).map((path) => resolve(path)) as [string, string];
const read = (path: string) => readFileSync(join(checkout, path), "utf8");
const load = (path: string) => import(pathToFileURL(join(checkout, "dist", path)).href);
const filesIn = (folder: string) => readdirSync(join(checkout, folder), { recursive: true, encoding: "utf8" }).sort();
const generate = (cwd: string, ...args: string[]) =>
  outputOf(process.execPath, [join(checkout, "dist/src/cli/main.js"), ...args], { cwd });

function write(path: string, content: string | Buffer): void {
  mkdirSync(dirname(join(out, path)), { recursive: true });
  writeFileSync(join(out, path), content);
}

async function freezeSurface(): Promise<void> {
  write("public-api.txt", read("test/compat/public-api.txt"));
  write("commands.txt", `${reportCommands((await load("src/cli/program.js")).createProgram()).join("\n")}\n`);

  const printer = ts.createPrinter({ removeComments: true });
  const modules = filesIn("dist/generated")
    .filter((file) => file.endsWith("index.d.ts"))
    .map((file) => {
      const source = ts.createSourceFile(file, read(`dist/generated/${file}`), ts.ScriptTarget.Latest);
      return [`k8s/${dirname(file)}`, printer.printFile(source)];
    });
  write("k8s-declarations.json.gz", gzipSync(JSON.stringify(Object.fromEntries(modules)), { level: 9 }));
}

function freezeManual(): void {
  for (const page of ["README.md", ...filesIn("docs").map((name) => `docs/${name}`)]) {
    for (const [index, [, code]] of [...read(page).matchAll(/^```ts\n(.*?)^```/gms)].entries()) {
      write(`manual/${page.replace(/^docs\/|\.md$/g, "")}-${index + 1}.ts`, code!);
    }
  }
}

async function freezeGeneratedCode(): Promise<void> {
  for (const file of filesIn("examples").filter((name) => /^[^/]+\/[^/]+\.ts$/.test(name))) {
    write(`examples/${file}`, read(`examples/${file}`));
  }
  for (const file of filesIn("examples").filter((name) => name.endsWith(".yaml"))) {
    await generate(join(out, "examples", dirname(file)), join(checkout, "examples", file), "--no-format", "--no-docs");
  }
  for (const group of ["meta", "policy", "coordination.k8s.io"]) {
    cpSync(join(checkout, "generated", group, "v1"), join(out, "built-in", group, "v1"), { recursive: true });
  }
  await generate(join(out, "program"), "gadgets.yaml", "--no-format");
  await generate(join(out, "configured"));
}

async function freezeClusterObjects(): Promise<void> {
  const cluster = await startCluster();
  try {
    const crds = parseAllDocuments(readFileSync(join(out, "program/gadgets.yaml"), "utf8"));
    await cluster.installCrds(crds.map((document) => document.toJS()));
    for (const name of NAMESPACES) await cluster.request("POST", "/api/v1/namespaces", { metadata: { name } });
    process.env.KUBECONFIG = cluster.kubeConfigFile;
    const entries = ["src/index.js", "generated/core/v1/index.js", "generated/apps/v1/index.js"];
    await store(Object.assign({}, ...(await Promise.all(entries.map(load)))));

    const kinds = "configmaps,secrets,deployments,depots";
    const { stdout } = await cluster.kubectl(["get", kinds, "-A", "--show-managed-fields", "--output=json"]);
    const lines = (JSON.parse(stdout).items as { metadata: { namespace?: string } }[])
      .filter(({ metadata }) => !metadata.namespace || NAMESPACES.includes(metadata.namespace))
      .map((object) => `${JSON.stringify(object)}\n`);
    write("cluster-objects.jsonl", lines.join(""));
  } finally {
    await cluster.stop();
  }
}

await freezeSurface();
freezeManual();
await freezeGeneratedCode();
await freezeClusterObjects();
