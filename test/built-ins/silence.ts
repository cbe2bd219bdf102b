import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { expect } from "vitest";
import { storedForm } from "../../src/built-ins/stored-form.js";
import { plan, unstructured } from "../../src/index.js";
import type { Manifest } from "../differential/intents.js";
import type { World } from "../scenarios/world.js";
import { PROJECT_ROOT } from "../support/run-program.js";
import { differences } from "./table.js";

const manifests = loadAll(readFileSync(new URL("objects.yaml", import.meta.url), "utf8")) as Manifest[];

/** These hold values that 1.21 merges by field. Only its own schema says so, and an unstructured config goes by that. */
const GRANULAR_ON_1_21 = ["Deployment", "Job", "Service", "RoleBinding"];

/** The objects whose kinds the server has. */
async function objectsFor(world: World) {
  const objects = [];
  const applier = world.applier("app");
  for (const given of manifests) {
    const { apiVersion, kind: name } = given;
    const kind = (
      await import(join(PROJECT_ROOT, "generated", apiVersion === "v1" ? "core/v1" : apiVersion, "index.ts"))
    )[name];
    const manifest = { ...given, metadata: { ...given.metadata, ...(kind.namespaced && { namespace: world.ns }) } };
    if (await applier.serves(kind)) objects.push({ kind, manifest });
  }
  expect(objects.length).toBeGreaterThanOrEqual(manifests.length - 2);
  return objects;
}

export async function checkSecondApply(world: World): Promise<void> {
  for (const { kind, manifest: given } of await objectsFor(world)) {
    for (const build of [kind.from, unstructured]) {
      // Each form gets an object of its own. A CRD's name is fixed, and its two forms send the same.
      const suffix = build === unstructured && kind.kind !== "CustomResourceDefinition" ? "-2" : "";
      const manifest = { ...given, metadata: { ...given.metadata, name: given.metadata.name + suffix } };
      const config = build(manifest);
      const created = (await world.applier("app").apply(config)).object as Manifest;
      if (world.minor === 21 && build !== unstructured && GRANULAR_ON_1_21.includes(kind.kind)) continue;
      const live = await world.read(kind, manifest.metadata.name);
      const writes = await world.writesDuring(() => world.applier("app").apply(config, { live }));
      expect.soft(writes).toEqual([]);
      // The plan for a bare Namespace shows its label pass to `before-first-apply`.
      if (build !== unstructured && kind.kind !== "Namespace")
        expect.soft(plan(config, live, { fieldManager: "app" }).changes).toEqual([]);
      // No webhook sees these kinds, so this is what checks their part of the table.
      if (kind.apiVersion.startsWith("admissionregistration"))
        expect.soft(differences(storedForm(manifest), created)).toEqual([]);
    }
  }
}
