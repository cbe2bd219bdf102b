import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isOwner, readEntries } from "../../merge/managed-fields.js";
import { metaList } from "../../merge/metadata.js";
import { member, type JsonObject } from "../../base/json.js";
import { sideManager } from "../field-manager.js";
import { needsTracking } from "../ownership/start-tracking.js";
import type { ApplyRequest } from "./request.js";

/** The managers whose fields an apply adopts on meeting them. */
export function formerManagers({ connection, options }: ApplyRequest): string[] {
  return [...connection.settings.migrateFrom, sideManager(options.fieldManager, "repair")];
}

/** A quick look, without decoding any fields, for entries that `adoptFields` would take. */
export function hasFieldsToAdopt(request: ApplyRequest, object: JsonObject): boolean {
  const from = formerManagers(request);
  return metaList(object, "managedFields").some((entry) => {
    const manager = member(entry, "manager") as string;
    const ours = manager === request.options.fieldManager && member(entry, "operation") === "Apply";
    return from.includes(manager) && !ours && (member(entry, "subresource") ?? "status") === "status";
  });
}

/** An extraction that found no fields would, once applied, remove all that the manager owns or is about to adopt. */
export function refuseIfOwning(request: ApplyRequest, stored: JsonObject | undefined): void {
  const { connection, intent, options } = request;
  if (!stored) return;
  const refuse = (problem: string): never => {
    throw new InvalidConfigError("metadata.managedFields", problem);
  };
  const owner = { manager: options.fieldManager, operation: "Apply", subresource: intent.subresource } as const;
  if (readEntries(stored).some((entry) => isOwner(entry, owner))) {
    refuse(
      "missing from the copy that this config was extracted from, so applying it would remove your fields. " +
        "Extract from an object that has them.",
    );
  }
  if (hasFieldsToAdopt(request, stored) || needsTracking(connection.settings.migrateFrom, stored)) {
    refuse(
      "this config was extracted before the object was migrated, so applying it would remove the adopted fields. " +
        "Call applier.migrate first, and extract from its result.",
    );
  }
}
