import { createOperator, type Operator, type OperatorOptions } from "gen-applyconfig/controller";
import { Database, XDatabase } from "./generated/db.example.com/v1/index.js";

/** Spec, labels and annotations flow from a claim to its composite; status flows back. The composite goes with its claim. */
export function claimSyncer(options: Partial<OperatorOptions> = {}): Operator {
  // Earlier releases wrote by create and update under this same name, so their composites and fields are adopted.
  const operator = createOperator({ fieldManager: "claim-syncer", migrateFrom: ["claim-syncer"], ...options });

  operator.control(Database, {
    owns: [XDatabase],
    async reconcile(claim, context) {
      const { name, namespace, uid, labels } = claim.metadata;
      const { "kubectl.kubernetes.io/last-applied-configuration": ignored, ...annotations } =
        claim.metadata.annotations ?? {};
      // Each side's machinery is simply left out: what is not applied is not touched.
      const { connectionSecret, compositeName = `${name}-${uid.slice(0, 8)}`, ...shared } = claim.spec ?? {};

      const children = await context.applyChildren([
        XDatabase(compositeName)
          .withLabels(labels)
          .withAnnotations(annotations)
          .withSpec({ ...shared, claimRef: { name, namespace } }),
      ]);

      // The uid keeps this from bringing back a claim that has just been deleted.
      await context.apply(Database(name, namespace).withUid(uid).withSpec({ compositeName }));
      const { revision, ...status } = children.get(XDatabase, compositeName)?.status ?? {};
      await context.applyStatus(Database.status(name, namespace).withStatus(status));
    },
  });

  return operator;
}
