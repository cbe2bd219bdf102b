import { setterPlan } from "../../builder/setter-plan.js";
import type { Alias, NestedType, TypeNames } from "../model/type-model.js";
import { hasObjectMeta } from "../../schema/object-meta.js";
import { summary } from "./comments.js";
import type { Declarations } from "./declarations.js";
import { configMembers, configNames, membersOf, mixins, returnedMembers, setters } from "./members.js";
import type { ModuleContext } from "./module-context.js";
import { referenceLink } from "./setter-docs.js";
import { tableOf } from "./table.js";

/** The three interfaces, the table and the constructor of a type inside a kind, and the same for each alias but the table. */
export function declareNested(out: Declarations, type: NestedType, context: ModuleContext): void {
  const { schema, names, openEnums } = type;
  const members = membersOf(schema, type.instances, context);
  const plan = setterPlan(schema, false);
  const settersOf = setters(schema, members, plan, context);

  const describe = ({ names: { object }, schema: site }: Alias): (string | undefined)[] => {
    const description = context.describe(site);
    return [description ? summary(description) : `${object}, as a server returns it.`, referenceLink(site)];
  };
  const declareBuilder = ({ object, config, builder }: TypeNames): void => {
    const shortcuts = hasObjectMeta(schema) ? "$.MetadataField" : "never";
    const { accepted } = configNames(config, schema, openEnums);
    const parameters = [builder, config];
    if (accepted !== config) parameters.push(shortcuts, accepted);
    else if (hasObjectMeta(schema)) parameters.push(shortcuts);
    const bases = [`$.Builder<${parameters.join(", ")}>`, ...mixins(schema, plan, builder)];
    out.interface([`Builds a sparse {@link ${object}}.`], builder, bases, settersOf(builder));
  };
  const declareConstructor = ({ object, config, builder }: TypeNames): void => {
    const constructor = `$.NestedConstructor<${builder}, ${configNames(config, schema, openEnums).accepted}>`;
    out.statement(
      ["Starts a builder: empty, or from a config."],
      `export const ${object}: ${constructor} = /*@__PURE__*/ $.nested(${names.table});`,
    );
  };

  out.interface(describe(type), names.object, [], returnedMembers(schema, members, context));
  out.interface(
    [`A sparse {@link ${names.object}}.`],
    configNames(names.config, schema, openEnums).declared,
    [],
    configMembers(schema, members, context),
  );
  declareBuilder(names);
  out.block(
    type.shared ? ["The schema table, for other generated modules."] : [],
    tableOf(`${type.shared ? "export " : ""}const ${names.table}`, schema, type.atomic, context),
  );
  declareConstructor(names);

  // Interfaces, since hovering over a type alias shows the name that it stands for.
  for (const alias of type.aliases.values()) {
    out.interface(describe(alias), alias.names.object, [names.object], "");
    out.interface([`A sparse {@link ${alias.names.object}}.`], alias.names.config, [names.config], "");
    declareBuilder(alias.names);
    declareConstructor(alias.names);
  }
}
