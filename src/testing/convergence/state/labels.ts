/** Gives an object the name that it has in every run: its own, or for a generated one as in `Pod prod/web-*`. */
export type Labels = (key: string) => string;

/** `runs` holds, for each run with no fault, every object that it had or wrote to. */
export function learnLabels(runs: readonly ReadonlySet<string>[]): Labels {
  const stable = new Set([...(runs[0] ?? [])].filter((key) => runs.every((keys) => keys.has(key))));
  const [first = [], ...others] = runs.map((keys) => [...keys].filter((key) => !stable.has(key)).flatMap(prefixesOf));
  const shared = new Set(first.filter((prefix) => others.every((prefixes) => prefixes.includes(prefix))));
  return (key) => {
    const prefix = stable.has(key) ? undefined : prefixesOf(key).findLast((each) => shared.has(each));
    return prefix === undefined ? key : `${prefix}*`;
  };
}

/** Those that end at a separator, shortest first. A run of digits may be part of a date, which the next run need not share. */
function prefixesOf(key: string): string[] {
  const prefixes = Array.from(key.matchAll(/[ /.-]/g), ({ index }) => key.slice(0, index + 1));
  return prefixes.filter((prefix) => !/\d\d[^/]*$/.test(prefix));
}
