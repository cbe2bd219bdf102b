import { Secret } from "gen-applyconfig/k8s/core/v1";
import { controllerRef, unstructured, type Applier } from "../../src/index.js";
import { waitFor } from "./wait-for.js";

/**
 * The garbage collector orphans only the dependants that it has heard of, and deletes the rest. It hears of each kind
 * in order, so once it has collected a later object, it knows the earlier ones. `fields` make that object valid.
 */
export async function untilCollectorKnows(
  applier: Applier,
  { apiVersion, kind }: { readonly apiVersion: string; readonly kind: string },
  namespace: string,
  fields: object = {},
): Promise<void> {
  const { object: owner } = await applier.apply(Secret("garbage-owner", namespace));
  const garbage = unstructured({ apiVersion, kind, metadata: { name: "garbage", namespace }, ...fields });
  await applier.apply(garbage.withOwnerReferences(controllerRef(owner)));
  await applier.delete(Secret, "garbage-owner", namespace);
  const served = await applier.kind(apiVersion, kind);
  await waitFor("the garbage collector", async () => !(await applier.get(served, "garbage", namespace)));
}
