// Asks the compiler whether today's declarations can stand in for released ones. Each released declaration is read with
// today's meaning of the exported names in it, as a user's program is, so a fault shows once, where it is.
import { posix } from "node:path";
import ts from "typescript";
import { specifierOf } from "./entry-points.js";
import type { IsRecorded } from "./widenings.js";

/** Only the package makes these, so they may gain members. */
const MADE_BY_THE_PACKAGE =
  /(Builder_?|Setters?|Result|Error|Constructor)$|^(Applier|ApplierStats|FakeCluster|Plan|RecordedRequest|UntypedKind|(Cluster|Namespaced)(Kind|Scale|Status))$/;
/** Users make these, so they may come to accept more, if that is on record. */
const MADE_BY_USERS =
  /(Options|Config|Input)$|^(Item|Nested|NestedItem|Entries|AtomicList|Edit|DateTime|JsonValue|Key|MergePatch|LiveObject|KubeConfigLike|TransportResponse)$/;

/** The report shows these under the names that they are declared with. */
const EXPORTED_AS: Record<string, string> = {
  anySchema: "json",
  objectMetaSchema: "objectMeta",
  ownerReferenceSchema: "ownerReference",
  kindConstructor: "kind",
  nestedConstructor: "nested",
};

/** A module that compiles only if all that an API report lists is still offered. */
export function checkOfReport(report: string, isRecorded: IsRecorded): string {
  const origins = new Map<string, string>();
  for (const [, entry, list] of report.matchAll(/^\/\/ (\S+) exports:\n((?:\/\/ {3}.*\n)+)/gm)) {
    for (const name of list!.match(/[\w$]+/g)!) origins.set(name, specifierOf(entry!));
  }
  const renamed = report.replace(
    /^(function|const) (\w+)/gm,
    (_, word, name) => `${word} ${EXPORTED_AS[name] ?? name}`,
  );
  return checkOf(renamed.replace(/^(?=function|const|class)/gm, "declare "), (name) => origins.get(name), isRecorded);
}

/** The same for the declaration file of an entry point such as `k8s/apps/v1`. */
export function checkOfModule(entry: string, declarations: string, isRecorded: IsRecorded): string {
  const specifier = specifierOf(entry);
  const text = declarations
    .replace(/"(\.[^"]*)\/index\.js"/g, (_, path) => `"${posix.join(specifier, path)}"`)
    .replace(/^export (?!\{)/gm, "");
  return checkOf(
    text,
    () => specifier,
    (name) => isRecorded(`k8s/${name}`),
  );
}

function checkOf(text: string, originOf: (name: string) => string | undefined, isRecorded: IsRecorded): string {
  const source = ts.createSourceFile("released.ts", text, ts.ScriptTarget.Latest, true);
  const imports = new Set<string>();
  const lines = source.statements.flatMap((statement) => {
    const name = nameOf(statement);
    const origin = name && originOf(name.text);
    if (!origin) return statement.getText();
    imports.add(`import { ${name.text} } from "${origin}";`);
    return [asReleased(statement, name), ...claimsAbout(statement, name.text, isRecorded)];
  });
  return [
    ...imports,
    "declare function a<Type>(): Type;",
    "interface Sample { name?: string; sizes?: number[] }",
    ...lines,
  ].join("\n");
}

function nameOf(statement: ts.Statement): ts.Identifier | undefined {
  const declaration = ts.isVariableStatement(statement) ? statement.declarationList.declarations[0] : statement;
  return (declaration as { name?: ts.Identifier }).name;
}

/** The declaration under the name `Released_NAME`. Methods become properties, whose parameters are compared strictly. */
function asReleased(statement: ts.Statement, name: ts.Identifier): string {
  const edits = [{ start: name.getStart(), end: name.getStart(), text: "Released_" }];
  for (const method of ts.isInterfaceDeclaration(statement) ? statement.members.filter(ts.isMethodSignature) : []) {
    const afterName = (method.questionToken ?? method.name).end;
    edits.push({ start: afterName, end: afterName, text: ": " });
    edits.push({ start: method.type!.pos - 1, end: method.type!.pos, text: " =>" });
  }
  const offset = statement.getStart();
  return edits.reduceRight(
    (text, edit) => text.slice(0, edit.start - offset) + edit.text + text.slice(edit.end - offset),
    statement.getText(),
  );
}

function claimsAbout(statement: ts.Statement, name: string, isRecorded: IsRecorded): string[] {
  if (ts.isClassDeclaration(statement)) {
    return [`${name} satisfies new (...args: ConstructorParameters<typeof Released_${name}>) => Released_${name};`];
  }
  if (!ts.isInterfaceDeclaration(statement) && !ts.isTypeAliasDeclaration(statement)) {
    return [`${name} satisfies typeof Released_${name};`];
  }
  const samples = statement.typeParameters?.map(({ constraint }) => (constraint ? '"name"' : "Sample"));
  const today = samples ? `${name}<${samples.join(", ")}>` : name;
  const released = `Released_${today}`;
  const claims = [];
  // Assignability alone overlooks an optional member that is gone.
  if (ts.isInterfaceDeclaration(statement)) claims.push(`a<keyof ${released}>() satisfies keyof ${today};`);
  if (!MADE_BY_THE_PACKAGE.test(name)) claims.push(`a<${released}>() satisfies ${today};`);
  if (!(MADE_BY_USERS.test(name) && isWidened(statement, name, isRecorded))) {
    claims.push(`a<${today}>() satisfies ${released};`);
  }
  return claims;
}

function isWidened(statement: ts.Statement, name: string, isRecorded: IsRecorded): boolean {
  const members = ts.isInterfaceDeclaration(statement) ? statement.members : [];
  return isRecorded(name) || members.some((member) => isRecorded(`${name}.${member.name?.getText()}`));
}
