import type { Api } from "../../http/api.js";
import { member } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { SharedLookup } from "../../cluster/shared-lookup.js";
import { UnsupportedServerError } from "./unsupported-server-error.js";

export interface ServerVersion {
  readonly text: string;
  /** The 34 of 1.34; undefined if the server does not say. */
  readonly minor: number | undefined;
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

  constructor(api: Api) {
    this.#version = new SharedLookup(async (signal) => {
      const gitVersion = member((await api.send({ method: "GET", path: "/version", signal })).body, "gitVersion");
      const text = typeof gitVersion === "string" ? printable(gitVersion) : "(unknown version)";
      const minor = /^v?1\.(\d+)/.exec(text)?.[1];
      return { text, minor: minor === undefined ? undefined : Number(minor) };
    });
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
