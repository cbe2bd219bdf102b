import { brandError } from "../base/error-brand.js";
import { textMember } from "../base/json.js";
import { printable } from "../base/printable.js";
import { SharedLookup } from "../base/shared-lookup.js";
import type { Api } from "../http/api.js";

export interface ServerVersion {
  /** As in `v1.34.3`. */
  readonly text: string;
  /** The 34 of 1.34; undefined if the server does not say. */
  readonly minor: number | undefined;
}

/** The server cannot be trusted to do what was asked, so nothing was written. */
export class UnsupportedServerError extends Error {
  /** As the server reports it, such as `v1.18.8`. */
  readonly serverVersion: string;

  constructor(serverVersion: string, problem: string) {
    super(`Kubernetes ${serverVersion} ${problem}`);
    this.serverVersion = serverVersion;
  }

  static {
    brandError(this, "UnsupportedServerError");
  }
}

/** The first version that tells a manager's subresources apart. */
export const SUBRESOURCES_SINCE = 22;
/** The first version that removes every field that an apply drops. */
const APPLY_SINCE = 21;

const ALTERNATIVE = 'To apply without it, choose createApplier({ strategy: "three-way" }).';

/** What the server can be trusted with. It is asked once. */
export class ServerSupport {
  readonly #version: SharedLookup<ServerVersion>;
  #switchedOff = false;

  constructor(api: Pick<Api, "send">) {
    this.#version = new SharedLookup((signal) => readVersion(api, signal));
  }

  version(signal: AbortSignal | undefined): Promise<ServerVersion> {
    return this.#version.get(signal);
  }

  /** Throws unless the server does server-side apply properly, through this subresource if one is given. */
  async require(subresource: string | undefined, signal: AbortSignal | undefined): Promise<ServerVersion> {
    const version = this.#version.known ?? (await this.version(signal));
    const { text, minor } = version;
    if (this.#switchedOff) throw this.switchedOff();
    if (minor === undefined) {
      throw new UnsupportedServerError(text, `gives no version to judge its server-side apply by. ${ALTERNATIVE}`);
    }
    if (minor < APPLY_SINCE) {
      const fault = `before 1.${APPLY_SINCE}, a field that an apply drops can stay`;
      throw new UnsupportedServerError(text, `has no trustworthy server-side apply: ${fault}. ${ALTERNATIVE}`);
    }
    if (subresource && minor < SUBRESOURCES_SINCE) {
      const fault = `it would be confused with the manager's other applies. That needs 1.${SUBRESOURCES_SINCE}`;
      throw new UnsupportedServerError(text, `cannot take a ${subresource} apply: ${fault}.`);
    }
    return version;
  }

  /** Notes that an apply got 415, which is how a server with the feature gate off answers. It has written nothing. */
  switchedOff(): UnsupportedServerError {
    this.#switchedOff = true;
    const text = this.#version.known?.text ?? "(unknown version)";
    return new UnsupportedServerError(text, `has server-side apply switched off. ${ALTERNATIVE}`);
  }
}

async function readVersion(api: Pick<Api, "send">, signal: AbortSignal | undefined): Promise<ServerVersion> {
  const { body } = await api.send({ method: "GET", path: "/version", signal });
  const gitVersion = printable(textMember(body, "gitVersion"));
  // A server that was built from source says v0.0.0, but still knows its major and minor.
  const numbers = `${textMember(body, "major")}.${textMember(body, "minor")}`;
  const minor = (/^v?1\.(\d+)/.exec(gitVersion) ?? /^1\.(\d+)/.exec(numbers))?.[1];
  return { text: gitVersion || "(unknown version)", minor: minor === undefined ? undefined : Number(minor) };
}
