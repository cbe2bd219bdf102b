/** The source of a regular expression in which `*` matches any text, and all else only itself. */
export function wildcards(pattern: string): string {
  return pattern.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*");
}
