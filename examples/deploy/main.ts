// Usage: tsx main.ts FOLDER NAMESPACE [SECONDS]. Previews the manifests, applies them as one set, and waits for them.
import { createApplier, type ApplyAllOptions } from "gen-applyconfig";
import { loadManifests } from "gen-applyconfig/manifests";

async function deploy(folder: string, namespace: string, seconds: number): Promise<void> {
  const configs = await loadManifests(folder);
  const applier = createApplier({ fieldManager: "deployer", namespace });
  const options: ApplyAllOptions = {
    prune: { applySet: "deployed", namespace },
    recreate: (config) => config.kind === "Job",
    wait: { timeout: seconds * 1000 },
    onProgress: (progress) => console.log(String(progress)),
  };

  const preview = await applier.diffAll(configs, options);
  console.log(`${preview}\n`);
  if (preview.errors.length > 0) throw new Error("Nothing was applied.");
  await applier.applyAll(configs, options);
}

const [folder, namespace, seconds = "300"] = process.argv.slice(2);
try {
  if (!folder || !namespace) throw new Error("Usage: tsx main.ts FOLDER NAMESPACE [SECONDS]");
  await deploy(folder, namespace, Number(seconds));
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
