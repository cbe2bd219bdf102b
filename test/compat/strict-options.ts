/** The strictest `compilerOptions` under which generated code is promised to compile. */
export const STRICT_OPTIONS = {
  target: "es2022",
  module: "nodenext",
  types: [],
  strict: true,
  exactOptionalPropertyTypes: true,
  noUnusedLocals: true,
  verbatimModuleSyntax: true,
  erasableSyntaxOnly: true,
};
