// Prometheus's text format. prom-client would do, but it cannot be loaded from an ESM bundle.

export type Labels = Readonly<Record<string, string>>;
export type Sample = readonly [labels: Labels, value: number | Histogram];

export class Histogram {
  readonly #bounds: readonly number[];
  readonly #counts: number[];
  #sum = 0;

  constructor(bounds: readonly number[]) {
    this.#bounds = [...bounds, Infinity];
    this.#counts = this.#bounds.map(() => 0);
  }

  observe(value: number): void {
    const bucket = this.#bounds.findIndex((bound) => value <= bound);
    this.#counts[bucket] = (this.#counts[bucket] ?? 0) + 1;
    this.#sum += value;
  }

  lines(name: string, labels: Labels): string[] {
    let count = 0;
    const buckets = this.#bounds.map((bound, index) => {
      count += this.#counts[index] ?? 0;
      return line(`${name}_bucket`, { ...labels, le: bound === Infinity ? "+Inf" : String(bound) }, count);
    });
    return [...buckets, line(`${name}_sum`, labels, this.#sum), line(`${name}_count`, labels, count)];
  }
}

/** One metric with all of its series. A counter's name ends in `_total`. */
export function family(name: string, help: string, samples: readonly Sample[]): string {
  if (samples.length === 0) return "";
  const type = samples[0]?.[1] instanceof Histogram ? "histogram" : name.endsWith("_total") ? "counter" : "gauge";
  const lines = samples.flatMap(([labels, value]) =>
    value instanceof Histogram ? value.lines(name, labels) : line(name, labels, value),
  );
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}

function line(name: string, labels: Labels, value: number): string {
  const escaped = (text: string): string => text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
  const pairs = Object.entries(labels).map(([key, text]) => `${key}="${escaped(text)}"`);
  return `${name}${pairs.length > 0 ? `{${pairs.join()}}` : ""} ${value}\n`;
}
