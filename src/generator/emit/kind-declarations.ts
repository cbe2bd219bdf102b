import type { KindNames, KindType, SourceKind, SourceObject } from "../model/type-model.js";
import { prose } from "./comments.js";
import type { Declarations } from "./declarations.js";
import { literal, quote } from "./literals.js";
import {
  configMembers,
  except,
  membersOf,
  mixins,
  returnedMembers,
  setterNamesOf,
  setters,
  type Member,
} from "./members.js";
import type { ModuleContext } from "./module-context.js";
import { referenceLink } from "./setter-docs.js";
import { tableOf } from "./table.js";

const IDENTITY = ["apiVersion", "kind", "metadata"];

/** What one endpoint can write: the main resource, or its status. */
interface View {
  readonly names: Pick<KindNames, "config" | "builder">;
  readonly schema: SourceObject;
  readonly members: readonly Member[];
  readonly subject: string;
}

/** The interfaces, the table and the constructor of a kind. */
export function declareKind(out: Declarations, type: KindType, context: ModuleContext): void {
  const { kind, names } = type;
  const { schema } = kind;
  const scope = kind.namespaced ? "Namespaced" : "Cluster";
  const members = membersOf(schema, context);
  const subject = `{@link ${names.object}}`;

  out.interface(
    [`${kind.kind} (${kind.apiVersion}), as a server returns it.`, deprecation(kind)],
    names.object,
    [`$.${scope}Object<${quote(kind.apiVersion)}, ${quote(kind.kind)}>`],
    returnedMembers(schema, members.filter(isOwn), context),
  );
  const main = members.filter(({ name }) => !names.status || name !== "status");
  declareView(out, type, { names, schema, members: main, subject }, context);
  if (names.status) {
    const view = { schema: { ...schema, open: false }, members: statusMembers(schema, members) };
    declareView(out, type, { ...view, names: names.status, subject: `status of ${subject}` }, context);
  }
  out.block([], tableOf(`const ${names.table}`, schema, false, context));

  const abilities = [
    `$.${scope}Kind<${names.object}, ${names.builder}>`,
    ...(names.status ? [`$.${scope}Status<${names.status.builder}>`] : []),
    ...(kind.scale ? [`$.${scope}Scale`] : []),
  ];
  const { apiVersion, plural, namespaced, custom, status, scale } = kind;
  const facts = Object.entries({ apiVersion, kind: kind.kind, plural, namespaced, custom, status, scale }).flatMap(
    ([key, value]) =>
      value === undefined ? [] : `${key}: ${literal(typeof value === "object" ? { ...value } : value)}`,
  );
  const purpose = "Starts an apply, which holds only the fields that you set.";
  out.block([context.describe(schema), purpose, referenceLink(schema), deprecation(kind)], {
    before: `export const ${names.object}: ${abilities.join(" &\n  ")} = /*@__PURE__*/ $.kind(`,
    rows: [...facts, `schema: ${names.table}`],
    after: ");",
  });
}

function declareView(out: Declarations, { kind, names }: KindType, view: View, context: ModuleContext): void {
  const { config, builder } = view.names;
  const settable = view.members.filter(({ name }) => name !== "apiVersion" && name !== "kind");
  const methods = setterNamesOf(settable);
  // The base declares `withMetadata`, unless another field has a claim to that name too.
  const displaced = methods.get("metadata") !== "withMetadata";
  const base = except(`$.ResourceBuilder<${builder}, ${config}, ${names.object}>`, displaced ? ["withMetadata"] : []);
  out.interface(
    [`A sparse ${view.subject}.`],
    config,
    [`$.ResourceConfig<${quote(kind.apiVersion)}, ${quote(kind.kind)}>`],
    configMembers(view.schema, view.members.filter(isOwn), context),
  );
  out.interface(
    [`Builds a sparse ${view.subject}.`],
    builder,
    [base, ...mixins(view.schema, settable, builder, kind.namespaced ? [] : ["withNamespace"])],
    setters(view.schema, displaced ? settable : settable.filter(isOwn), methods, builder, context),
  );
}

function isOwn({ name }: Member): boolean {
  return !IDENTITY.includes(name);
}

/** A free-form root may have the subresource without declaring the field. */
function statusMembers(root: SourceObject, members: readonly Member[]): Member[] {
  const declared = members.filter((member) => !isOwn(member) || member.name === "status");
  if (root.fields().has("status") || !root.open) return declared;
  const schema: SourceObject = { type: "object", open: true, fields: () => new Map() };
  return [...declared, { name: "status", schema, description: undefined, brief: "" }];
}

function deprecation({ deprecated, apiVersion, kind }: SourceKind): string | undefined {
  return deprecated === undefined
    ? undefined
    : `@deprecated ${prose(deprecated) || `${apiVersion} ${kind} is deprecated.`}`;
}
