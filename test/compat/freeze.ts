// npx tsx test/compat/freeze.ts CHECKOUT FORMAT: records what the built release in CHECKOUT stores.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { startCluster } from "../support/cluster.js";
import { outputOf } from "../support/run-program.js";
import { frozen } from "./frozen.js";
import { NAMESPACES, store } from "./stored-objects.js";
import { OPERATOR_NAMESPACES, storeOperator } from "./stored-operator.js";

const dist = resolve(process.argv[2]!, "dist");
const format = Number(process.argv[3]);
const entries = ["src/index.js", "src/controller.js", "generated/core/v1/index.js", "generated/apps/v1/index.js"];
const modules = await Promise.all(entries.map((path) => import(pathToFileURL(join(dist, path)).href)));
const product = Object.assign({}, ...modules);

await outputOf(process.execPath, [join(dist, "src/cli/main.js")], { cwd: frozen("configured", format) });

const cluster = await startCluster({ crds: [frozen("program/gadgets.yaml")] });

async function dump(file: string, namespaces: readonly string[], skipped: readonly string[] = []) {
  const kinds = "gadgets,configmaps,secrets,deployments,persistentvolumeclaims,leases,depots";
  const { stdout } = await cluster.kubectl(["get", kinds, "-A", "--show-managed-fields", "--output=json"]);
  const objects = (JSON.parse(stdout).items as { metadata: { namespace?: string; uid: string } }[]).filter(
    ({ metadata: { namespace, uid } }) => (namespace ? namespaces.includes(namespace) : !skipped.includes(uid)),
  );
  writeFileSync(frozen(file, format), objects.map((object) => `${JSON.stringify(object)}\n`).join(""));
  return objects.map(({ metadata }) => metadata.uid);
}

try {
  for (const name of [...NAMESPACES, ...OPERATOR_NAMESPACES]) {
    await cluster.request("POST", "/api/v1/namespaces", { metadata: { name } });
  }
  process.env.KUBECONFIG = cluster.kubeConfigFile;
  await store(product);
  const dumped = await dump("cluster-objects.jsonl", NAMESPACES);
  const operator = await storeOperator(product);
  await dump("operator-objects.jsonl", OPERATOR_NAMESPACES, dumped);
  await operator.stop();
} finally {
  await cluster.stop();
}
