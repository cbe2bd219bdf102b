import { createApplier, type Applier, type ConnectionOptions } from "gen-applyconfig";
import { Database, XDatabase } from "./generated/db.example.com/v1/index.js";

/** Earlier releases wrote by create and update under this same name, so their fields are adopted on first contact. */
export function createSyncApplier(connection: ConnectionOptions = {}): Applier {
  return createApplier({ ...connection, fieldManager: "claim-syncer", migrateFrom: ["claim-syncer"] });
}

/** Spec, labels and annotations flow from a claim to its composite; status flows back. */
export async function sync(applier: Applier, claim: Database): Promise<void> {
  const { name, namespace, uid, labels } = claim.metadata;
  const { "kubectl.kubernetes.io/last-applied-configuration": ignored, ...annotations } =
    claim.metadata.annotations ?? {};
  // Each side's machinery is simply left out: what is not applied is not touched.
  const { connectionSecret, compositeName = `${name}-${uid.slice(0, 8)}`, ...shared } = claim.spec ?? {};

  const wanted = XDatabase(compositeName)
    .withLabels(labels)
    .withAnnotations(annotations)
    .withSpec({ ...shared, claimRef: { name, namespace } });
  const { object: composite } = await applier.apply(wanted, { live: await applier.get(XDatabase, compositeName) });

  // The uid keeps these from bringing back a claim that has just been deleted.
  const bound = Database(name, namespace).withUid(uid).withSpec({ compositeName });
  const { object: live } = await applier.apply(bound, { live: claim });
  const { revision, ...status } = composite.status ?? {};
  await applier.apply(Database.status(name, namespace).withUid(uid).withStatus(status), { live });
}
