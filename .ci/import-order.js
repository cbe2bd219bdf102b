// An ESLint rule: imports go one way. An import is judged in the deepest folder that holds both of its ends, between
// the two parts (files or folders) of that folder. So neither files nor folders can form a cycle.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import ts from "typescript";

/** Each relative import in a file, of types and dynamic ones too, with the parts that it links. */
function linksOf(root, file, text) {
  const source = relative(root, file).split(sep);
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName, pos }) => {
      const target = relative(root, resolve(dirname(file), fileName.replace(/\.js$/, ".ts"))).split(sep);
      const depth = source.findIndex((part, index) => part !== target[index]);
      return { folder: source.slice(0, depth).join("/"), from: source[depth], to: target[depth], pos };
    });
}

let linksOnDisk;

function allLinks(root) {
  linksOnDisk ??= readdirSync(join(root, "src"), { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(root, "src", name))
    .flatMap((file) => linksOf(root, file, readFileSync(file, "utf8")));
  return linksOnDisk;
}

/** The shortest way back from the imported part to the importing one, if there is one. */
function wayBack(links, { folder, from, to }) {
  const siblings = links.filter((link) => link.folder === folder);
  const ways = new Map([[to, [to]]]);
  for (const [part, way] of ways) {
    for (const link of siblings) if (link.from === part && !ways.has(link.to)) ways.set(link.to, [...way, link.to]);
  }
  return ways.get(from);
}

function faultOf(link, links, orders) {
  const { folder, from, to } = link;
  const order = orders[folder] ?? [];
  if (order.includes(from) && order.includes(to)) {
    const upward = order.indexOf(to) > order.indexOf(from);
    return upward ? `In ${folder}, ${to} may import ${from}, but not the reverse.` : undefined;
  }
  const unplaced = order.length > 0 && [from, to].find((part) => !part.endsWith(".ts") && !order.includes(part));
  if (unplaced) return `Give ${folder}/${unplaced} its place in the order in eslint.config.js.`;
  const way = wayBack(links, link);
  return way && `A cycle in ${folder}: ${[from, ...way].join(" → ")}.`;
}

/** `orders` lists the parts of some folders, lowest first. A file that is not listed need only stay out of cycles. */
export function importOrder(root, orders) {
  return {
    create: (context) => ({
      Program() {
        for (const link of linksOf(root, context.filename, context.sourceCode.text)) {
          const message = faultOf(link, allLinks(root), orders);
          if (message) context.report({ message, loc: context.sourceCode.getLocFromIndex(link.pos) });
        }
      },
    }),
  };
}
