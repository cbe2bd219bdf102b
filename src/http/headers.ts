import type { TransportResponse } from "./transport.js";

/** A header's value, with repeats joined as HTTP allows. */
export function header(response: TransportResponse, name: string): string | undefined {
  const value = response.headers[name];
  return typeof value === "object" ? value.join(", ") : value;
}

/** Milliseconds that `Retry-After` asks for, whether it holds seconds or a date. */
export function retryAfter(response: TransportResponse, now: Date): number | undefined {
  const value = header(response, "retry-after");
  if (!value) return undefined;
  const wait = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now.getTime();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** The texts of `Warning: 299 - "text"` headers. Other codes come from caches on the way, not from the server. */
export function warnings(response: TransportResponse): string[] {
  const value = header(response, "warning") ?? "";
  // Node reads header bytes as Latin-1; the server writes UTF-8.
  const decoded = Buffer.from(value, "latin1").toString();
  const text = /[\u0100-\uffff]/.test(value) || decoded.includes("\ufffd") ? value : decoded;
  return [...text.matchAll(/(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g)]
    .filter(([, code]) => code === "299")
    .map(([, , quoted = ""]) => quoted.replace(/\\(.)/g, "$1"));
}

/** Where a redirect leads, if that is a path on the same server. */
export function redirectPath(response: TransportResponse): string | undefined {
  if (![301, 302, 303, 307, 308].includes(response.status)) return undefined;
  const location = header(response, "location");
  return location && /^\/(?![/\\])[\x21-\x7e]*$/.test(location) ? location : undefined;
}
