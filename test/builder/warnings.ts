import { vi } from "vitest";

/** The warnings that `act` gives. */
export function warningsOf(act: () => unknown): string[] {
  const spy = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  try {
    act();
    return spy.mock.calls.map(([text]) => String(text));
  } finally {
    spy.mockRestore();
  }
}
