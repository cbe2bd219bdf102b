// Usage: tsx main.ts FOLDER NAMESPACE [SECONDS]. Previews the manifests, applies them as one set, and waits for them.
import { createApplier, type ApplyAllOptions } from "gen-applyconfig";
import { loadManifests } from "gen-applyconfig/manifests";

async function deploy(folder: string, namespace: string, seconds: number): Promise<readonly Error[]> {
  const configs = await loadManifests(folder);
  const applier = createApplier({ fieldManager: "deployer", namespace });
  const options: ApplyAllOptions = {
    // Deleting a CRD would delete every object of its kind.
    prune: { applySet: "deployed", namespace, keep: (object) => object.kind === "CustomResourceDefinition" },
    recreate: (config) => config.kind === "Job",
    wait: { timeout: seconds * 1000 },
    onProgress: (progress) => console.log(String(progress)),
  };

  const preview = await applier.diffAll(configs, options);
  console.log(`${preview}\n`);
  return preview.errors.length > 0 ? preview.errors : (await applier.applyAll(configs, options)).errors;
}

const [folder, namespace, seconds = "300"] = process.argv.slice(2);
const errors =
  folder && namespace
    ? await deploy(folder, namespace, Number(seconds)).catch((error: Error) => [error])
    : [new Error("Usage: tsx main.ts FOLDER NAMESPACE [SECONDS]")];
for (const error of errors) console.error(error.message);
process.exitCode = errors.length > 0 ? 1 : 0;
