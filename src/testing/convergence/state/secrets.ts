import { isObject, member, type Json } from "../../../base/json.js";
import { MASK, printable } from "../../../base/printable.js";

/** A shorter value is masked only where it is a whole word, or little of any text would be left. */
const SHORTEST_ANYWHERE = 6;

/** The values of Secrets, which a reconcile may have copied to any place that a story quotes. */
export class Secrets {
  readonly #values: Set<string>;

  constructor(known: readonly Secrets[] = []) {
    this.#values = new Set(known.flatMap((other) => [...other.#values]));
  }

  add(secret: Json | undefined): void {
    for (const [field, encoding] of [["data", "base64"] as const, ["stringData", "utf8"] as const]) {
      const entries = member(secret, field);
      for (const value of Object.values(isObject(entries) ? entries : {})) {
        if (typeof value !== "string") continue;
        const bytes = Buffer.from(value, encoding);
        for (const text of [value, bytes.toString().trim(), bytes.toString("base64")]) if (text) this.#values.add(text);
      }
    }
  }

  /** Text that is safe to print. */
  readonly mask = (text: string): string => {
    const forms = [...this.#values].flatMap((value) => [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value.toWellFormed()),
    ]);
    let masked = text;
    for (const form of forms.sort((a, b) => b.length - a.length)) {
      const word = (): RegExp => new RegExp(`(?<!\\w)${form.replace(/\W/g, "\\$&")}(?!\\w)`, "g");
      masked = masked.replaceAll(form.length < SHORTEST_ANYWHERE ? word() : form, MASK);
    }
    return printable(masked.replace(/\s*\n\s*/g, " "));
  };
}
