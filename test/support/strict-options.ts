/** All the `compilerOptions` that generated code promises to compile under, and more. */
export const STRICT_OPTIONS = {
  target: "es2022",
  module: "nodenext",
  types: [],
  strict: true,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  noUnusedLocals: true,
  verbatimModuleSyntax: true,
  erasableSyntaxOnly: true,
  // Checking the compiler's own declarations is most of a small compile, and tells nothing about ours.
  skipDefaultLibCheck: true,
};
