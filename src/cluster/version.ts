import { textMember } from "../base/json.js";
import { printable } from "../base/printable.js";
import type { Api } from "../http/api.js";

export interface ServerVersion {
  /** As in `v1.34.3`. */
  readonly text: string;
  /** The 34 of 1.34; undefined if the server does not say. */
  readonly minor: number | undefined;
}

export async function readVersion(api: Pick<Api, "send">, signal: AbortSignal | undefined): Promise<ServerVersion> {
  const { body } = await api.send({ method: "GET", path: "/version", signal });
  const gitVersion = printable(textMember(body, "gitVersion"));
  // A server that was built from source says v0.0.0, but still knows its major and minor.
  const numbers = `${textMember(body, "major")}.${textMember(body, "minor")}`;
  const minor = (/^v?1\.(\d+)/.exec(gitVersion) ?? /^1\.(\d+)/.exec(numbers))?.[1];
  return { text: gitVersion || "(unknown version)", minor: minor === undefined ? undefined : Number(minor) };
}
