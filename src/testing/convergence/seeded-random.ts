import type { Random } from "../../base/random.js";

/** A counter that is passed through the last mixing step of MurmurHash3. */
export function seededRandom(seed: number): Random {
  const mix = (value: number): number => {
    const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
    const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
    return (second ^ (second >>> 16)) >>> 0;
  };
  let counter = mix(seed);
  const next = (): number => mix((counter = (counter + 0x9e3779b9) | 0));
  const hex = (digits: number): string => next().toString(16).padStart(8, "0").slice(0, digits);
  return {
    fraction: () => next() / 2 ** 32,
    uuid: () => `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(8)}${hex(4)}`,
  };
}
