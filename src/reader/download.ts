import { InputError } from "./input-error.js";
import { readLimited } from "./limits.js";

const TIMEOUT_SECONDS = 120;

export async function download(address: string, name: string, signal: AbortSignal | undefined): Promise<Buffer> {
  const refuse = (message: string): never => {
    throw new InputError([{ file: name, message }]);
  };
  const url = URL.canParse(address) ? new URL(address) : refuse("is not a valid URL.");
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const login = url.username || url.password ? decodeURIComponent(`${url.username}:${url.password}`) : undefined;
    url.username = url.password = "";
    const response = await fetch(url, {
      headers: login ? { authorization: `Basic ${Buffer.from(login).toString("base64")}` } : {},
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    if (!response.ok) {
      await response.body?.cancel();
      refuse(`the server answered ${`${response.status} ${response.statusText}`.trim()}.`);
    }
    const bytes = response.body ? await readLimited(name, response.body) : Buffer.alloc(0);
    const isPage = /^\s*<(?:!doctype|html)/i.test(bytes.toString("utf8", 0, 200));
    return isPage ? refuse("is a web page, not YAML or JSON. Use the address of the raw file.") : bytes;
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof InputError) throw error;
    if (timeout.aborted) refuse(`did not arrive within ${TIMEOUT_SECONDS} seconds.`);
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    return refuse(`cannot be fetched: ${message || code}.`);
  }
}
