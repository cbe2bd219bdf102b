// What a release's operator and sets are made to store, from format 2 on. `freeze.ts` runs this with the release.
import type * as Runtime from "gen-applyconfig";
import type * as Controller from "gen-applyconfig/controller";
import type * as Core from "gen-applyconfig/k8s/core/v1";
import { waitFor } from "../support/wait-for.js";

/** The entry points of one version of the package. */
export type Product = Pick<typeof Runtime, "createApplier"> &
  Pick<typeof Controller, "createOperator"> &
  Pick<typeof Core, "ConfigMap" | "Secret" | "PersistentVolumeClaim">;

export type Kinds = Record<"Gadget" | "Depot", Runtime.UntypedKind>;

export const OPERATOR_NAMESPACES = ["owners", "remote"];
export const OWNERS = ["shrunk", "deleted", "orphaned"];
export const SET_OPTIONS = {
  prune: { applySet: "storage", namespace: "owners" },
  createOnly: (config: Runtime.PlainConfig) => config.kind === "Secret",
};

export function setMembers({ ConfigMap, Secret, PersistentVolumeClaim }: Product, password: string) {
  const spec = { accessModes: ["ReadWriteOnce" as const], resources: { requests: { storage: "1Gi" } } };
  return [
    PersistentVolumeClaim("data", "owners").withSpec(spec),
    ConfigMap("settings", "owners").withData({ a: "1" }),
    Secret("generated", "owners").withStringData({ password }),
  ];
}

/** Each Gadget has four children: a local one, a `createOnly` one, one in another namespace and one in none. */
export function gadgetOperator(
  { createOperator, ConfigMap, Secret }: Product,
  { Gadget, Depot }: Kinds,
  password: string,
  options: Partial<Controller.OperatorOptions>,
) {
  const cleanedUp: string[] = [];
  const operator = createOperator({ fieldManager: "gadget-operator", namespaces: OPERATOR_NAMESPACES, ...options });
  operator.control(Gadget, {
    owns: [ConfigMap, Secret, Depot],
    finalizer: { name: "compat.example.com/outside", cleanUp: ({ metadata }) => cleanedUp.push(metadata.name) },
    async reconcile({ metadata: { name, namespace, labels } }, context) {
      const children = [
        Depot(name),
        ConfigMap(`${name}-local`).withData({ a: "1" }),
        ConfigMap(`${name}-remote`, "remote").withData({ a: "1" }),
        Secret(`${name}-password`).withStringData({ password }),
      ];
      await context.applyChildren(labels?.small ? children.slice(0, 1) : children, {
        createOnly: SET_OPTIONS.createOnly,
      });
      await context.applyStatus(Gadget.status(name, namespace).withStatus({ size: 1 }));
    },
  });
  return { operator, cleanedUp };
}

/** Resolves with the operator still running, so that its Lease is frozen as held. */
export async function storeOperator(product: Product): Promise<Controller.Operator> {
  const applier = product.createApplier({ fieldManager: "installer" });
  const { errors } = await applier.applyAll(setMembers(product, "frozen"), SET_OPTIONS);
  if (errors.length > 0) throw new AggregateError(errors);

  const Gadget = await applier.kind("compat.example.com/v1", "Gadget");
  const Depot = await applier.kind("compat.example.com/v1", "Depot");
  for (const name of OWNERS) await applier.apply(Gadget(name, "owners").withSpec({ size: 1 }));
  // Short, because a successor waits for as long as the Lease says.
  const times = { leaseDuration: 2000, renewDeadline: 1900, retryPeriod: 500 };
  const leaderElection = { name: "gadget-operator", namespace: "owners", ...times };
  const { operator } = gadgetOperator(product, { Gadget, Depot }, "frozen", { leaderElection });
  await operator.start();
  for (const name of OWNERS) await waitFor(name, async () => (await applier.get(Gadget, name, "owners"))?.status);
  await operator.idle();
  return operator;
}
