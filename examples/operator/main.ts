import { KubeConfig } from "@kubernetes/client-node";
import { createApplier } from "gen-applyconfig";
import { startOperator } from "./operator.js";

const kubeConfig = new KubeConfig();
kubeConfig.loadFromDefault();
const applier = createApplier({ fieldManager: "website-operator", kubeConfig });

// A real operator would call its DNS provider here.
const hosts = new Set<string>();

const stop = await startOperator(kubeConfig, applier, hosts);
console.log("Watching Websites.");
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void stop());
