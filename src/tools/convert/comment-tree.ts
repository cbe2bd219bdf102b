import { ts } from "ts-morph";
import type { Json } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import type { Comment } from "./comments.js";

/** What would be an order to the compiler or to another tool, once it follows `//`. */
const DIRECTIVE = /^[\s/]*(?:@|eslint-|prettier-ignore|biome-ignore)/;

/**
 * The comments on a value and on all that it holds. Code is built from the inside out, and each node takes the comments
 * that are still there, so one on a field that has no code goes to the nearest parent that has.
 */
export class CommentTree {
  readonly #depth: number;
  readonly #children = new Map<string | number, CommentTree>();
  /** Those of the children too, in the order of the text. */
  readonly #comments: Comment[] = [];
  readonly #placed: Set<Comment>;

  static of(comments: readonly Comment[]): CommentTree {
    const root = new CommentTree(0, new Set());
    for (const comment of comments) root.#add(comment);
    return root;
  }

  private constructor(depth: number, placed: Set<Comment>) {
    this.#depth = depth;
    this.#placed = placed;
  }

  at(key: string | number): CommentTree {
    return this.#children.get(key) ?? new CommentTree(this.#depth + 1, this.#placed);
  }

  /** The same tree, less the comments of some of its branches, which are to be placed later. */
  without(branches: readonly CommentTree[]): CommentTree {
    const reserved = new Set(branches.flatMap((branch) => branch.#comments));
    const rest = new CommentTree(this.#depth, this.#placed);
    for (const comment of this.#comments) if (!reserved.has(comment)) rest.#add(comment);
    return rest;
  }

  /** Puts the comments above the code for a value. One that ended the line of a short value ends that of `last`. */
  place<Node extends ts.Node>(value: Json, first: Node, last: ts.Node = first): Node {
    for (const comment of this.#comments.filter((each) => !this.#placed.has(each))) {
      this.#placed.add(comment);
      const below = comment.path.slice(this.#depth);
      const subject = comment.endsLine && below.length > 0 ? ` ${below.join(".")}:` : "";
      const words = DIRECTIVE.test(comment.text) ? ` #${comment.text}` : comment.text.replace(/^(?=\S)/, " ");
      const text = printable((subject + words).replaceAll("\t", "  "));
      if (comment.endsLine && fitsLine(value)) ts.addSyntheticTrailingComment(last, LINE_COMMENT, text, true);
      else ts.addSyntheticLeadingComment(first, LINE_COMMENT, text, true);
    }
    return first;
  }

  #add(comment: Comment): void {
    this.#comments.push(comment);
    const key = comment.path[this.#depth];
    if (key === undefined) return;
    const child = this.at(key);
    this.#children.set(key, child);
    child.#add(comment);
  }
}

const LINE_COMMENT = ts.SyntaxKind.SingleLineCommentTrivia;

function fitsLine(value: Json): boolean {
  return typeof value === "string" ? !value.includes("\n") : typeof value !== "object" || value === null;
}
