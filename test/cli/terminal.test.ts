import { afterEach, expect, test, vi } from "vitest";
import { progressLine, say } from "../../src/cli/terminal.js";
import { setEnv } from "../support/for-one-test.js";

afterEach(() => void vi.restoreAllMocks());

function shownDuringLongRun(isTTY: boolean): string {
  let [shown, now] = ["", 0];
  const stderr = { isTTY, columns: 20, write: (text: string) => (shown += text) };
  vi.spyOn(process, "stderr", "get").mockReturnValue(stderr as never);
  vi.spyOn(performance, "now").mockImplementation(() => now);
  setEnv({ TERM: "xterm" });
  const progress = progressLine();
  progress(0, 4, "too early");
  now = 1000;
  progress(1, 4, "\x1b[2J and a long name");
  say("Done.");
  return shown;
}

test("progress keeps to one line of a terminal, and gives way to the summary", () => {
  expect(shownDuringLongRun(true)).toBe("\r\x1b[K25% \\u001b[2J and a\r\x1b[KDone.\n");
});

test("a log gets the summary alone", () => {
  expect(shownDuringLongRun(false)).toBe("Done.\n");
});
