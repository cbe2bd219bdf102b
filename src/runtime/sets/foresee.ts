import { objectKey } from "../connection.js";
import type { UnstructuredObject } from "../helpers/unstructured.js";
import { definedBy, isCrd } from "./established.js";
import { isNamespace, type Member } from "./members.js";
import type { ConfigResult } from "./types.js";

/**
 * The result of a member that a dry run answered with 404, if that is only because the dry run did not store an
 * earlier member: its namespace, its CRD or, for a subresource, its object.
 */
export function foresee(member: Member, earlier: ReadonlyMap<Member, ConfigResult>): ConfigResult | undefined {
  const { config, intent, identity } = member;
  for (const [other, { outcome }] of earlier) {
    if (outcome === "failed" || !provides(other, outcome === "created", member)) continue;
    const metadata = {
      ...(intent.body.metadata as object),
      ...(identity.namespace && { namespace: identity.namespace }),
    };
    const object = { ...intent.body, metadata } as UnstructuredObject;
    return { config, outcome: intent.subresource ? "applied" : "created", object, unchecked: true };
  }
  return undefined;
}

function provides(other: Member, isNew: boolean, { intent, identity }: Member): boolean {
  if (other.intent.subresource) return false;
  if (intent.subresource) return isNew && objectKey(other.identity) === objectKey(identity);
  if (isNamespace(other.identity)) return isNew && other.identity.name === identity.namespace;
  if (!isCrd(other.identity)) return false;
  // A CRD that exists may gain the version.
  const { kind, apiVersions } = definedBy(other.intent.body);
  return kind === identity.kind && apiVersions.includes(identity.apiVersion);
}
