import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { TerminalError } from "gen-applyconfig/controller";
import { checkConvergence, type FakeCluster } from "gen-applyconfig/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Reconcile } from "../../../src/controller/loop/reconcile.js";
import { App, app, deployment, failureOf, page, rollOut, scenario, setStatus } from "./app.js";
import { BUGS } from "./bugs/all.js";

describe.for(BUGS)("$report: $title", { tags: ["slow"] }, ({ scenario, verdict }) => {
  if (typeof verdict === "object") {
    test("is caught", async () => {
      const { replay, message } = await failureOf(scenario(false));
      expect(message.split("\n")).toContain(verdict.problem);
      expect(replay).toBe(verdict.replay);
    });
  } else {
    test(`is ${verdict}`, async () => {
      // Only a list that names a version may be answered from a server's cache, which could be older than ours.
      const always = ({ requests }: FakeCluster) => {
        const lists = requests.filter(({ verb, watch }) => verb === "list" && !watch);
        expect(lists.filter(({ path }) => path.includes("resourceVersion"))).toEqual([]);
      };
      await expect(checkConvergence({ ...scenario(false), always })).resolves.toBeGreaterThan(10);
    });
  }

  test("passes once it is mended", async () => {
    await expect(checkConvergence(scenario(true))).resolves.toBeGreaterThan(10);
  });
});

describe("a bug that the runtime once had", { tags: ["slow"] }, () => {
  afterEach(() => void vi.restoreAllMocks());

  test("an edit is lost if the reply to a write hides it", async () => {
    const options = scenario({
      owns: [ConfigMap],
      steps: [app({ text: "old" }), app({ text: "new" })],
      async reconcile(owner, context) {
        await context.applyChildren([page("a", { text: owner.spec.text })]);
        const fresh = await context.applier.get(App, "a", "prod");
        await context.applier.addFinalizer(fresh!, "example.com/a");
        await setStatus(owner, context, { isSeen: true });
      },
    });
    await checkConvergence(options);

    // Without the fix, a change is our own if it ends in the reply's version, whatever version it began with.
    const { wrote, noteChange } = Reconcile.prototype;
    vi.spyOn(Reconcile.prototype, "wrote").mockImplementation(function (this: Reconcile, write) {
      wrote.call(this, { ...write, followed: "any" });
    });
    vi.spyOn(Reconcile.prototype, "noteChange").mockImplementation(function (this: Reconcile, step, wake) {
      noteChange.call(this, step.replace(/ \S+ /, " any "), wake);
    });
    const { message, replay } = await failureOf(options);
    expect(message).toContain("ConfigMap prod/a data.text is old, and new with no fault.");
    expect(replay).toBe("1:lag:App 1:hurry");
  });

  test("a call that outlives its reconcile prunes what a later one wants", async () => {
    const options = scenario({
      owns: [ConfigMap, Deployment],
      steps: [app({ image: "app:1", text: "1" }), app({ image: "broken" }), app({ image: "app:1", text: "1" })],
      react: rollOut,
      async reconcile({ spec: { image, text } }, context) {
        const scan = async () => {
          await context.applier.get(ConfigMap, "policy", "prod");
          if (image === "broken") throw new TerminalError("The image is refused.");
        };
        await Promise.all([
          scan(),
          context.applyChildren([deployment("a", image), text && page("a", { text })], { wait: true }),
        ]);
      },
    });
    await checkConvergence(options);

    // Without the fix, the end of a reconcile aborts nothing.
    vi.spyOn(Reconcile.prototype, "end").mockImplementation(() => undefined);
    const { message, replay } = await failureOf(options);
    expect(message).toContain("ConfigMap prod/a is deleted once, and never with no fault.");
    expect(replay).toMatch(/^2:/);
  });
});
