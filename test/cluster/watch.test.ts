// Faults that a real server does not produce on demand.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { metaText } from "../../src/cluster/identity.js";
import { watchObjects } from "../../src/cluster/watch.js";
import { Api } from "../../src/http/api.js";
import type { TransportRequest } from "../../src/http/transport.js";

/** A status to refuse with, or what to send. */
type List = number | { version: number; items: object[]; more?: boolean };
type Stream = number | Iterable<object | string>;

const THINGS = { apiVersion: "v1", kind: "Thing", plural: "things" };
const thing = (name: string, version: number) => ({ metadata: { name, uid: name, resourceVersion: `${version}` } });
const event = (type: string, name: string, version: number) => ({ type, object: thing(name, version) });
const refused = (code: number, details = {}) => ({ type: "ERROR", object: { code, message: "No.", details } });

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Plays each script in turn, and then repeats its last step. A stream that plays "hang" never ends. */
function scripted(lists: List[], streams: Stream[], serverVersion = 1e9) {
  const requests: string[] = [];
  const warnings: string[] = [];
  const take = <T>(steps: T[]) => (steps.length > 1 ? steps.shift()! : steps[0]!);
  const param = ({ path }: TransportRequest, name: string) => new URLSearchParams(path.split("?")[1]).get(name);
  async function* play(lines: Iterable<object | string>) {
    for (const line of lines) {
      if (line === "hang") await new Promise(() => {});
      yield Buffer.from(typeof line === "string" ? line : `${JSON.stringify(line)}\n`);
    }
  }
  const transport = {
    async request(request: TransportRequest) {
      const isProbe = param(request, "limit") === "1";
      if (!isProbe) requests.push("list");
      const step = isProbe ? { version: serverVersion, items: [] } : take(lists);
      if (typeof step === "number") return { status: step, headers: {}, body: "" };
      const metadata = { resourceVersion: `${step.version}`, continue: "more" in step ? "more" : undefined };
      return { status: 200, headers: {}, body: JSON.stringify({ metadata, items: step.items }) };
    },
    async stream(request: TransportRequest) {
      requests.push(`watch ${param(request, "resourceVersion")}`);
      const step = take(streams);
      return typeof step === "number"
        ? { status: step, headers: {}, body: play([]) }
        : { status: 200, headers: {}, body: play(step) };
    },
  };
  const api = new Api({ transport, retry: false, onWarning: (message) => warnings.push(message) });
  const events = watchObjects(api, THINGS, {});
  async function run(milliseconds = 60_000) {
    const log: string[] = [];
    const done = (async () => {
      for await (const { type, object } of events) log.push(`${type} ${metaText(object, "name") ?? ""}`.trim());
    })();
    await Promise.race([done, vi.advanceTimersByTimeAsync(milliseconds)]);
    await events.return();
    return log;
  }
  return { events, requests, warnings, run };
}

const FIRST = { version: 10, items: [thing("a", 1), thing("b", 2)] };
const SECOND = { version: 20, items: [thing("b", 2), thing("c", 15)] };
const AFTER_A_GAP = ["added a", "added b", "synced", "added c", "deleted a"];

test.each<[string, Stream]>([
  ["410 as the status", 410],
  ["410 as an event", [refused(410)]],
  ["a version that is too large", [refused(504, { causes: [{ reason: "ResourceVersionTooLarge" }] })]],
])("after %s it lists again, in silence", async (_title, stream) => {
  const { run, requests, warnings } = scripted([FIRST, SECOND], [[], stream, ["hang"]]);
  expect(await run()).toEqual(AFTER_A_GAP);
  expect([requests, warnings]).toEqual([["list", "watch 10", "watch 10", "list", "watch 20"], []]);
});

test.each<[string, Stream]>([
  ["nothing", []],
  ["the same bookmark", [event("BOOKMARK", "", 10)]],
  ["an error other than 410", [refused(500)]],
])("a watch that keeps ending with %s lists again", async (_title, stream) => {
  const { run, requests } = scripted([FIRST, SECOND], [stream, stream, stream, [], ["hang"]]);
  expect(await run()).toEqual(AFTER_A_GAP);
  expect(requests).toEqual(["list", "watch 10", "watch 10", "watch 10", "list", "watch 20", "watch 20"]);
});

test("a quiet watch that is cut off again and again does not", async () => {
  const { run, requests } = scripted([FIRST], [["hang"]]);
  await run(400_000);
  expect(requests).toEqual(["list", ...Array(6).fill("watch 10")]);
});

test("a server that has gone back in time is listed again", async () => {
  const restored = { version: 5, items: [thing("b", 1)] };
  const { run, requests } = scripted([FIRST, restored], [[], ["hang"]], 5);
  expect(await run()).toEqual(["added a", "added b", "synced", "modified b", "deleted a"]);
  expect(requests.at(-1)).toBe("watch 5");
});

test("it resumes from the last event or bookmark, after a 429 too", async () => {
  const { run, requests } = scripted(
    [FIRST],
    [[event("MODIFIED", "a", 11)], 429, [event("BOOKMARK", "", 30)], ["hang"]],
  );
  expect(await run()).toEqual(["added a", "added b", "synced", "modified a"]);
  expect(requests).toEqual(["list", "watch 10", "watch 11", "watch 11", "watch 30"]);
});

test("a list that expires half way starts again, repeats nothing, and drops what has gone since", async () => {
  const { run } = scripted([{ ...FIRST, more: true }, 410, SECOND], [["hang"]]);
  expect(await run()).toEqual(["added a", "added b", "added c", "deleted a", "synced"]);
});

test("a list that fails half way deletes nothing", async () => {
  const { run } = scripted([FIRST, { version: 20, items: [thing("a", 1)], more: true }, 503], [[refused(410)]]);
  expect(await run()).toEqual(["added a", "added b", "synced"]);
});

test("a server that is busy at the start is waited for", async () => {
  const { run, warnings } = scripted([503, 503, FIRST], [["hang"]]);
  expect([await run(), warnings.length]).toEqual([["added a", "added b", "synced"], 1]);
});

test.each<[string, Stream]>([
  ["ends each stream at once", []],
  ["sends the same bookmark each time", [event("BOOKMARK", "", 10)]],
  ["finds every version expired", [refused(410)]],
  ["sends a page that is not a stream", ["<html>\n"]],
])("a server that %s is asked less and less often", async (_title, stream) => {
  const { run, requests } = scripted([FIRST], [stream]);
  await run(300_000);
  const watches = requests.filter((request) => request !== "list").length;
  expect(watches).toBeGreaterThan(10);
  expect(watches).toBeLessThan(27);
});

test("a line that cannot be read is not quoted, and one without end is cut off", async () => {
  const endless = Array<string>(65).fill("x".repeat(2 ** 20));
  const { run, warnings } = scripted([FIRST, SECOND], [['{"data":"hunter2\n'], endless, ["hang"]]);
  expect(await run()).toEqual(AFTER_A_GAP);
  expect(warnings).toEqual([
    expect.stringMatching(/not an event\.$/),
    expect.stringContaining("larger than the limit"),
  ]);
});

test("nothing is read ahead of the consumer, and its slowness is not the server's silence", async () => {
  let produced = 0;
  function* flood() {
    for (;;) yield event("MODIFIED", "a", 100 + produced++);
  }
  const { events, requests } = scripted([{ version: 10, items: [] }], [flood()]);
  for (let count = 0; count < 5; count++) {
    await events.next();
    await vi.advanceTimersByTimeAsync(600_000);
  }
  expect([produced, requests]).toEqual([4, ["list", "watch 10"]]);
  await events.return();
  expect(vi.getTimerCount()).toBe(0);
});
