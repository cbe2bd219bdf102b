// What a release is made to store on a cluster. `freeze.ts` runs `store` with the release, and the tests carry on from there.
import type * as Runtime from "gen-applyconfig";
import type * as Apps from "gen-applyconfig/k8s/apps/v1";
import type * as Core from "gen-applyconfig/k8s/core/v1";

/** The entry points of one version of the package. */
export type Product = Pick<typeof Runtime, "createApplier" | "unstructured"> &
  Pick<typeof Core, "ConfigMap" | "Secret"> &
  Pick<typeof Apps, "Deployment">;

export const NAMESPACES = ["stored", "elsewhere"];
/** Too long to take a suffix, so its holders are named by a digest. */
export const LONG_MANAGER = "m".repeat(125);

export function configsOf({ ConfigMap, Secret, Deployment, unstructured }: Product) {
  const map = (name: string, data: Record<string, string> = { a: "1" }) => ConfigMap(name, "stored").withData(data);
  const secret = (name: string, data: Record<string, string>) => Secret(name, "stored").withStringData(data);
  const deployment = (name: string) =>
    Deployment(name, "stored").withSpec({
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: "app", image: "web:1" }] } },
    });
  const members = [
    map("kept"),
    map("dropped"),
    map("far").withNamespace("elsewhere"),
    secret("password", { a: "1" }),
    unstructured({ apiVersion: "compat.example.com/v1", kind: "Depot", metadata: { name: "depot" } }),
  ];
  return { map, secret, deployment, members };
}

export async function store(product: Product): Promise<void> {
  const { createApplier, Deployment } = product;
  const { map, secret, deployment, members } = configsOf(product);
  const applier = createApplier({ fieldManager: "operator" });
  const threeWay = createApplier({ fieldManager: "operator", strategy: "three-way" });

  const sets = [
    await applier.applyAll(members, { prune: { applySet: "web", namespace: "stored" } }),
    await threeWay.applyAll([map("legacy-kept"), map("legacy-dropped")], {
      prune: { applySet: "legacy", namespace: "stored" },
    }),
  ];
  for (const { errors } of sets) if (errors.length > 0) throw new AggregateError(errors);

  await applier.apply(map("plain", { a: "1", b: "2" }));

  await threeWay.apply(map("shared", { a: "1", b: "2" }));
  await threeWay.apply(map("shared", { c: "3", d: "4" }), { fieldManager: "second" });
  await threeWay.apply(secret("blanked", { a: "1", b: "2" }));
  await threeWay.apply(map("upgraded", { a: "1", b: "2" }));
  const ownKey = createApplier({ fieldManager: "operator", strategy: "three-way", lastAppliedAnnotation: "a.io/last" });
  await ownKey.apply(map("own-key", { a: "1", b: "2" }));

  for (const [name, fieldManager] of Object.entries({ held: "operator", "held-long": LONG_MANAGER })) {
    const config = deployment(name).withSpec((spec) => spec.withReplicas(3).withMinReadySeconds(5));
    const { object } = await applier.apply(config, { fieldManager });
    const released = await applier.release(Deployment, object, ["spec.replicas"], { fieldManager });
    await applier.addFinalizer(released, "example.com/first", { fieldManager });
  }

  // A crash in the middle of a repair leaves its holder on the object.
  await applier.apply(deployment("repaired"));
  const crash = new AbortController();
  const crashing = createApplier({
    fieldManager: "operator",
    onEvent(event) {
      if (event.type === "request" && event.method === "PATCH" && event.status === 200) crash.abort();
    },
  });
  const recreating = deployment("repaired").withSpec((spec) =>
    spec.withStrategy({ type: "Recreate" }).withMinReadySeconds(7),
  );
  await crashing.apply(recreating, { signal: crash.signal }).catch((error: unknown) => {
    if (!crash.signal.aborted) throw error;
  });
}
