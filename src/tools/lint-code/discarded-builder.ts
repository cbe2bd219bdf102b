// Builders are known by their type, so it does not matter how a call came by one.
import { Node, SyntaxKind, ts, type BinaryExpression, type CallExpression, type SourceFile, type Type } from "ts-morph";
import { brief } from "../../base/printable.js";
import { positionIn } from "./projects.js";
import type { CodeFinding } from "./rules.js";

/** The functions of the standard library that give back what a callback makes. The rest, as `pop`, only hand a builder on. */
const MAKERS = ["map", "flatMap", "reduce", "reduceRight", "from", "call", "apply", "then", "all", "concat"];
const CHOOSERS = [SyntaxKind.AmpersandAmpersandToken, SyntaxKind.BarBarToken, SyntaxKind.QuestionQuestionToken];
const ASSIGNERS = [SyntaxKind.EqualsToken, SyntaxKind.AmpersandAmpersandEqualsToken];

interface Discard {
  readonly node: Node;
  readonly message: string;
}

/** Each place where a file makes a builder and throws it away, in order. */
export function discardedBuilders(file: SourceFile): CodeFinding[] {
  const discards: Discard[] = [];
  file.forEachDescendant((node) => {
    for (const expression of unusedValuesOf(node)) discards.push(...discardsIn(expression));
    if (Node.isCallExpression(node)) discards.push(...ignoredCallbacks(node));
  });
  return discards
    .sort((a, b) => a.node.getStart() - b.node.getStart())
    .map(({ node, message }) => ({
      ...positionIn(file.compilerNode, node.getStart()),
      rule: "discarded-builder",
      message,
    }));
}

/** The expressions directly under a node whose values go nowhere. */
function unusedValuesOf(node: Node): Node[] {
  if (Node.isExpressionStatement(node)) return [node.getExpression()];
  if (Node.isForStatement(node)) return [node.getInitializer(), node.getIncrementor()].flatMap((part) => part ?? []);
  if (Node.isBinaryExpression(node) && node.getOperatorToken().isKind(SyntaxKind.CommaToken)) return [node.getLeft()];
  if (!(Node.isArrowFunction(node) || Node.isFunctionExpression(node)) || !isResultIgnored(node)) return [];
  const body = node.getBody();
  if (!Node.isBlock(body)) return [body];
  const own = body.getDescendantsOfKind(SyntaxKind.ReturnStatement).filter((each) => functionOf(each) === node);
  return own.flatMap((each) => each.getExpression() ?? []);
}

function discardsIn(node: Node): Discard[] {
  const isWrapper =
    Node.isParenthesizedExpression(node) ||
    Node.isAwaitExpression(node) ||
    Node.isAsExpression(node) ||
    Node.isSatisfiesExpression(node) ||
    Node.isNonNullExpression(node);
  if (isWrapper) return discardsIn(node.getExpression());
  if (Node.isConditionalExpression(node)) return [node.getWhenTrue(), node.getWhenFalse()].flatMap(discardsIn);
  if (Node.isBinaryExpression(node)) {
    const operator = node.getOperatorToken().getKind();
    if (ASSIGNERS.includes(operator)) return unreadAssignment(node);
    return operator === SyntaxKind.CommaToken || CHOOSERS.includes(operator) ? discardsIn(node.getRight()) : [];
  }
  if (!Node.isCallExpression(node) || !makesBuilder(node)) return [];
  return [{ node, message: `the result of ${nameOf(node.getExpression())}() is thrown away` }];
}

/** A function that is passed by name, as in `items.forEach(addLabels)`. */
function ignoredCallbacks(call: CallExpression): Discard[] {
  return call
    .getArguments()
    .filter((argument) => Node.isIdentifier(argument) || Node.isPropertyAccessExpression(argument))
    .filter(
      (argument) => resultsOf(argument.getType()).some((result) => holdsBuilder(result)) && isResultIgnored(argument),
    )
    .map((node) => ({
      node,
      message: `${nameOf(call.getExpression())}() throws away the result of ${nameOf(node)}()`,
    }));
}

/** `item = item.withName(name)`, where `item` is a parameter or a variable that nothing reads afterwards. */
function unreadAssignment(assignment: BinaryExpression): Discard[] {
  const target = assignment.getLeft();
  if (!Node.isIdentifier(target) || discardsIn(assignment.getRight()).length === 0) return [];
  const declaration = holdsBuilder(assignment.getType()) ? target.getSymbol()?.getValueDeclaration() : undefined;
  const scope = declaration && scopeOf(declaration);
  if (!scope) return [];
  const loop = assignment.getAncestors().findLast((each) => isLoop(each) && each !== scope && contains(scope, each));
  const mayFollow = (use: Node): boolean =>
    use.getStart() >= (loop?.getStart() ?? assignment.getEnd()) ||
    functionOf(use) !== functionOf(assignment) ||
    functionOf(use) !== functionOf(declaration) ||
    use.getParentIfKind(SyntaxKind.ExportSpecifier) !== undefined;
  const name = target.getText();
  const uses = scope.getDescendantsOfKind(SyntaxKind.Identifier).filter((each) => each.getText() === name);
  const reads = uses.filter((use) => use.getParent() !== declaration && !contains(assignment, use));
  if (reads.some(mayFollow)) return [];
  return [{ node: assignment, message: `the builder is assigned to ${brief(name)}, which is not read again` }];
}

/** Where a variable lives for one call or one round of a loop. Undefined if other code may read it. */
function scopeOf(declaration: Node): Node | undefined {
  if (Node.isBindingElement(declaration)) return scopeOf(declaration.getParent().getParent());
  if (Node.isParameterDeclaration(declaration)) return declaration.getParent();
  if (!Node.isVariableDeclaration(declaration)) return undefined;
  const list = declaration.getParent();
  const isVar = !(ts.getCombinedNodeFlags(list.compilerNode) & ts.NodeFlags.BlockScoped);
  if (isVar) return functionOf(declaration);
  const holder = list.getParent();
  if (Node.isForOfStatement(holder)) return holder;
  return Node.isVariableStatement(holder) && !holder.hasExportKeyword() ? holder.getParent() : undefined;
}

/** Whether a function is passed where `void` is expected of it, as it is to `forEach`. */
function isResultIgnored(callback: Node): boolean {
  const expected = Node.isExpression(callback) ? callback.getContextualType() : undefined;
  const results = expected ? resultsOf(expected) : [];
  return results.length > 0 && results.every((result) => result.isVoid());
}

function resultsOf(type: Type): Type[] {
  const signatures = type.getNonNullableType().getCallSignatures();
  return signatures.map((signature) => signature.getReturnType());
}

function makesBuilder(call: CallExpression): boolean {
  if (!holdsBuilder(call.getType())) return false;
  const callee = call.getExpression();
  const program = call.getProject().getProgram().compilerObject;
  const homes = callee.getSymbol()?.getDeclarations() ?? [];
  const isStandard = homes.some((home) => program.isSourceFileDefaultLibrary(home.getSourceFile().compilerNode));
  return !isStandard || MAKERS.includes(nameOf(callee));
}

/** A builder, or an array or a promise of them. */
function holdsBuilder(type: Type, depth = 0): boolean {
  if (type.isUnion()) return type.getUnionTypes().some((each) => holdsBuilder(each, depth));
  const isContainer = type.isArray() || type.getSymbol()?.getName() === "Promise";
  // A type such as that of JSON holds itself.
  if (isContainer) return depth < 3 && type.getTypeArguments().some((each) => holdsBuilder(each, depth + 1));
  const apparent = type.getApparentType();
  const marks = ["when", "~result"].flatMap((name) => apparent.getProperty(name)?.getDeclarations() ?? []);
  return marks.some((mark) =>
    /\/builder\/(?:builder|resource)-types\.[.a-z]+$/.test(mark.getSourceFile().getFilePath()),
  );
}

function nameOf(callee: Node): string {
  return brief(Node.isPropertyAccessExpression(callee) ? callee.getName() : callee.getText().replace(/\s+/g, " "), 40);
}

function functionOf(node: Node): Node | undefined {
  return node.getFirstAncestor((each) => ts.isFunctionLike(each.compilerNode));
}

function isLoop(node: Node): boolean {
  return ts.isIterationStatement(node.compilerNode, false);
}

function contains(outer: Node, inner: Node): boolean {
  return outer.containsRange(inner.getPos(), inner.getEnd());
}
