import { request } from "node:https";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { closedAfterTest } from "./for-one-test.js";
import { startHttpsServer } from "./https-server.js";
import { waitFor } from "./wait-for.js";

test("a caller that hangs up in the middle of its body does not fail the run", async () => {
  const reads: Promise<string>[] = [];
  const server = closedAfterTest(
    await startHttpsServer(async (incoming, response) => {
      reads.push(text(incoming));
      response.end(await reads[0]);
    }),
  );
  const caller = request(server.url, { method: "POST", ca: server.ca }).on("error", () => {});
  caller.write("half");
  await waitFor("the request", () => reads.length > 0);
  caller.destroy();
  await expect(reads[0]).rejects.toThrow("aborted");
  // Vitest fails the run on an unhandled rejection, which Node reports a turn later.
  await setImmediate();
});
