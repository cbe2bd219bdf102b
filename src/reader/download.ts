// `fetch` cannot go through a proxy before Node 24, and then follows other rules than kubectl does.
import { once } from "node:events";
import { get as httpGet, type IncomingMessage } from "node:http";
import { get as httpsGet } from "node:https";
import { unescape } from "node:querystring";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { systemClock } from "../base/clock.js";
import { createAgent } from "../http/network/agent.js";
import { basicAuthorization, routeTo } from "../http/network/route.js";
import { InputError } from "./input-error.js";
import { readLimited } from "./limits.js";

const TIMEOUT_SECONDS = 120;
const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];

/** What a URL serves. Rejects with an `InputError` that calls it `name`, since the address may hold a secret. */
export async function download(address: string, name: string, signal: AbortSignal | undefined): Promise<Buffer> {
  const fault = (message: string): InputError => new InputError([{ file: name, message }]);
  if (!URL.canParse(address)) throw fault("is not a valid URL.");
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  let response: IncomingMessage | undefined;
  try {
    response = await follow(new URL(address), signal ? AbortSignal.any([signal, timeout]) : timeout);
    const { statusCode = 0, statusMessage = "", headers } = response;
    if (statusCode >= 300) throw fault(`the server answered ${`${statusCode} ${statusMessage}`.trim()}.`);
    const body =
      headers["content-encoding"] === "gzip" ? pipeline(response, createGunzip(), () => undefined) : response;
    const bytes = await readLimited(name, body);
    const isPage = /^\s*<(?:!doctype|html)/i.test(bytes.toString("utf8", 0, 200));
    if (isPage) throw fault("is a web page, not YAML or JSON. Use the address of the raw file.");
    return bytes;
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof InputError) throw error;
    if (timeout.aborted) throw fault(`did not arrive within ${TIMEOUT_SECONDS} seconds.`);
    const { message, code = "" } = error as NodeJS.ErrnoException;
    throw fault(`cannot be fetched: ${(message || code).replace(/\.$/, "")}.`);
  } finally {
    response?.destroy();
  }
}

/** The first answer that is no redirect. The login in the URL goes to its own origin alone. */
async function follow(first: URL, signal: AbortSignal): Promise<IncomingMessage> {
  const { origin, username, password } = first;
  const login =
    username || password ? { authorization: basicAuthorization(unescape(username), unescape(password)) } : {};
  for (let url = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await get(url, url.origin === origin ? login : {}, signal);
    const { statusCode = 0, headers } = response;
    if (!REDIRECTS.includes(statusCode) || headers.location === undefined) return response;
    response.destroy();
    url = new URL(headers.location, url);
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}

async function get(url: URL, login: object, signal: AbortSignal): Promise<IncomingMessage> {
  const route = routeTo("The address that it redirects to", url.href, { proxyFromEnvironment: true });
  const { secure, host, port, proxy } = route;
  const headers = {
    accept: "*/*",
    "accept-encoding": "gzip",
    "user-agent": "gen-applyconfig",
    connection: "close",
    ...login,
  };
  const agent = createAgent(route, systemClock);
  const request = (secure ? httpsGet : httpGet)({
    host,
    port,
    path: url.pathname + url.search,
    headers,
    agent,
    signal,
  });
  // A fault after the answer has begun reaches the reader of its body.
  request.on("error", () => undefined);
  try {
    const [response] = (await once(request, "response", { signal })) as [IncomingMessage];
    return response;
  } catch (error) {
    if (!proxy) throw error;
    const { message, code = "" } = error as NodeJS.ErrnoException;
    throw new Error(`${message || code} (through the proxy at ${proxy.host})`, { cause: error });
  }
}
