import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { messageOf } from "../../base/messages.js";
import { printable } from "../../base/printable.js";
import type { ServerOptions } from "../types.js";

/** What is served. A probe gives what is wrong, or undefined. */
export interface Pages {
  healthz(): string | undefined;
  readyz(): string | undefined;
  metrics(): string;
}

/** Serves probes and metrics, until the signal aborts. */
export async function serve({ port, host }: ServerOptions, pages: Pages, signal: AbortSignal): Promise<Server> {
  const server = createServer((request, response) => {
    const [status, body] = answer(request.url?.split("?")[0], pages);
    response.writeHead(status, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }).end(body);
  });
  // A scraper keeps its connection, which would keep the process running.
  signal.addEventListener("abort", () => server.closeAllConnections());
  try {
    await once(server.listen({ port, host, signal }), "listening");
    return server;
  } catch (cause) {
    const isTaken = (cause as NodeJS.ErrnoException).code === "EADDRINUSE";
    const problem = isTaken ? "Another program listens there. Stop that, or choose another port." : messageOf(cause);
    throw new InvalidConfigError("server", printable(`cannot listen on ${host ?? ""}:${port}. ${problem}`));
  }
}

function answer(path: string | undefined, pages: Pages): [status: number, body: string] {
  if (path === "/metrics") return [200, pages.metrics()];
  if (path !== "/healthz" && path !== "/readyz") return [404, "There are /healthz, /readyz and /metrics.\n"];
  const problem = path === "/healthz" ? pages.healthz() : pages.readyz();
  return problem === undefined ? [200, "ok\n"] : [503, `${problem}\n`];
}
