import type { IsRecorded } from "./widenings.js";

/** The lines of a released API report that today's lacks, and that are not on record as widened. */
export function lostLines(released: string, today: string, isRecorded: IsRecorded): string[] {
  const kept = new Set(linesOf(today).map(({ declaration, text }) => `${declaration} ${text}`));
  return linesOf(released)
    .filter(({ declaration, text }) => !kept.has(`${declaration} ${text}`))
    .filter(({ name, text }) => text.startsWith("//") || !isRecorded(name))
    .map(({ name, text }) => `${name}: ${text}`);
}

/** Each line with the declaration, or list of exports, that it belongs to. */
function linesOf(report: string): { declaration: string; name: string; text: string }[] {
  return report
    .trim()
    .split("\n\n")
    .flatMap((block) => {
      const declaration = /^\S+ ([\w$-]+)/.exec(block)![1]!;
      let name = declaration;
      return block.split("\n").map((line) => {
        const member = /^ {4}(?:readonly )?"?([\w~$]+)/.exec(line)?.[1];
        if (member) name = `${declaration}.${member}`;
        else if (!line.startsWith(" ")) name = declaration;
        return { declaration, name, text: line.trim() };
      });
    });
}
