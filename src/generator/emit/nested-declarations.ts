import type { NestedType } from "../model/type-model.js";
import { hasObjectMeta } from "../../schema/object-meta.js";
import { summary } from "./comments.js";
import type { Declarations } from "./declarations.js";
import { configMembers, membersOf, mixins, returnedMembers, setterNamesOf, setters } from "./members.js";
import type { ModuleContext } from "./module-context.js";
import { referenceLink } from "./setter-docs.js";
import { tableOf } from "./table.js";

/** The three interfaces, the table and the constructor of a type inside a kind. */
export function declareNested(out: Declarations, type: NestedType, context: ModuleContext): void {
  const { schema } = type;
  const { object, config, builder, table } = type.names;
  const members = membersOf(schema, context);
  const description = context.describe(schema);
  const base = `$.Builder<${builder}, ${config}${hasObjectMeta(schema) ? ", $.MetadataField" : ""}>`;

  out.interface(
    [description ? summary(description) : `${object}, as a server returns it.`, referenceLink(schema)],
    object,
    [],
    returnedMembers(schema, members, context),
  );
  out.interface([`A sparse {@link ${object}}.`], config, [], configMembers(schema, members, context));
  out.interface(
    [`Builds a sparse {@link ${object}}.`],
    builder,
    [base, ...mixins(schema, members, builder)],
    setters(schema, members, setterNamesOf(members), builder, context),
  );
  out.block(
    type.shared ? ["The schema table, for other generated modules."] : [],
    tableOf(`${type.shared ? "export " : ""}const ${table}`, schema, type.atomic, context),
  );
  out.statement(
    ["Starts a builder: empty, or from a config."],
    `export const ${object}: $.NestedConstructor<${builder}, ${config}> = /*@__PURE__*/ $.nested(${table});`,
  );
}
