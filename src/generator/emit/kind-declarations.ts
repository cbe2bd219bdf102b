import { setterPlan } from "../../builder/setter-plan.js";
import type { KindNames, KindType, SourceKind, SourceObject } from "../model/type-model.js";
import { prose } from "./comments.js";
import type { Declarations } from "./declarations.js";
import { literal, quote } from "./literals.js";
import {
  configMembers,
  configNames,
  except,
  membersOf,
  mixins,
  returnedMembers,
  setters,
  type Member,
} from "./members.js";
import type { ModuleContext } from "./module-context.js";
import { referenceLink } from "./setter-docs.js";
import { tableOf } from "./table.js";
import { holdsOpenEnum } from "./type-expressions.js";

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
  const members = membersOf(schema, [schema], context);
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
  const { members } = view;
  const fields = new Map(members.map(({ name, schema }) => [name, schema]));
  const schema: SourceObject = { ...view.schema, fields: () => fields };
  const plan = setterPlan(schema, true);
  const own = members.filter(isOwn);
  // The base declares `withMetadata`, unless another field has a claim to that name too.
  const displaced = plan.own.get("metadata") !== "withMetadata";
  const openEnums = own.some((member) => holdsOpenEnum(member.schema, context));
  const { declared, accepted } = configNames(config, schema, openEnums);
  const base = `$.ResourceBuilder<${builder}, ${config}, ${names.object}${accepted === config ? "" : `, ${accepted}`}>`;
  out.interface(
    [`A sparse ${view.subject}.`],
    declared,
    [`$.ResourceConfig<${quote(kind.apiVersion)}, ${quote(kind.kind)}>`],
    configMembers(schema, own, context),
  );
  out.interface(
    [`Builds a sparse ${view.subject}.`],
    builder,
    [
      except(base, displaced ? ["withMetadata"] : []),
      ...mixins(schema, plan, builder, kind.namespaced ? [] : ["namespace"]),
    ],
    setters(schema, displaced ? members : own, plan, context)(builder),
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
  return [
    ...declared,
    { name: "status", schema, description: undefined, brief: "", filledIn: false, fitsNumber: false },
  ];
}

function deprecation({ deprecated, apiVersion, kind }: SourceKind): string | undefined {
  return deprecated === undefined
    ? undefined
    : `@deprecated ${prose(deprecated) || `${apiVersion} ${kind} is deprecated.`}`;
}
