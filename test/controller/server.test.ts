import { delimiter } from "node:path";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { expect, onTestFinished, test } from "vitest";
import { createOperator, TerminalError, type Logger } from "../../src/controller.js";
import { findProgram } from "../../src/testing/real/programs.js";
import { createFakeCluster } from "../../src/testing.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { startCommand } from "../support/run-program.js";
import { waitFor } from "../support/wait-for.js";
import { slowWorld } from "./slow-world.js";
import { CRD, reconcileSite, Stage, Website } from "./stage.js";

/** The options for a server on a free port, which the log names. */
function served() {
  const address = { port: 0 };
  const ignore = () => {};
  const info = (fields: object | string) => void (address.port ||= (fields as { port?: number }).port ?? 0);
  const logger: Logger = { debug: ignore, info, warn: ignore, error: ignore, child: () => logger };
  async function get(path: string): Promise<[number, string]> {
    const response = await fetch(`http://127.0.0.1:${await waitFor("the port", () => address.port)}${path}`);
    return [response.status, await response.text()];
  }
  return { options: { logger, server: { port: 0, host: "127.0.0.1" } }, address, get };
}

function seriesOf(text: string): Map<string, number> {
  const lines = text.split("\n").filter((line) => /^\w/.test(line));
  return new Map(lines.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
}

const hasPromtool = process.env.CI === "true" || findProgram("promtool", process.env.PATH?.split(delimiter) ?? []);

describeOnCluster("an operator's metrics", { crds: [CRD] }, (cluster) => {
  async function run() {
    const stage = await Stage.on(cluster());
    const { options, get } = served();
    const leaderElection = { name: "lead", namespace: stage.ns, leaseDuration: 90_000, renewDeadline: 60_000 };
    await stage.putSite("good");
    await stage.putSite("bad", "bad");
    const setup = {
      options: { ...options, leaderElection, transport: undefined, kubeConfig: cluster().kubeConfig },
      concurrency: 3,
      reconcile: ((site, context) =>
        site.spec.html === "bad"
          ? Promise.reject(new TerminalError("No."))
          : reconcileSite(site, context)) as typeof reconcileSite,
    };
    const operator = await stage.run(setup);
    return { stage, setup, operator, get, metrics: async () => seriesOf((await get("/metrics"))[1]) };
  }

  test("they count what happened, under controller-runtime's names, and do not grow with the objects", async () => {
    const { stage, setup, operator, metrics } = await run();
    const first = await metrics();
    expect(Object.fromEntries(first)).toMatchObject({
      'controller_runtime_reconcile_total{controller="website",result="success"}': 1,
      'controller_runtime_reconcile_total{controller="website",result="error"}': 1,
      'controller_runtime_reconcile_errors_total{controller="website"}': 1,
      'controller_runtime_terminal_reconcile_errors_total{controller="website"}': 1,
      'controller_runtime_reconcile_time_seconds_bucket{controller="website",le="+Inf"}': 2,
      'controller_runtime_max_concurrent_reconciles{controller="website"}': 3,
      'controller_runtime_active_workers{controller="website"}': 0,
      'workqueue_adds_total{controller="website",name="website"}': 2,
      'workqueue_depth{controller="website",name="website"}': 0,
      'workqueue_queue_duration_seconds_count{controller="website",name="website"}': 2,
      [`rest_client_requests_total{code="201",host="${new URL(cluster().url).host}",method="PATCH"}`]: 4,
      'leader_election_master_status{name="lead"}': 1,
      'gen_applyconfig_applies_total{result="sent"}': 4,
    });
    for (const name of ["c", "d", "e"]) await stage.putSite(name);
    await waitFor("the reconciles", () => operator.stats().reconciles >= 5);
    const names = (series: Map<string, number>) => [...series.keys()].filter((name) => !name.startsWith("rest_client"));
    expect(names(await metrics())).toEqual(names(first));

    const standby = served();
    await stage.run({ ...setup, options: { ...setup.options, ...standby.options } });
    expect((await standby.get("/metrics"))[1]).toContain('leader_election_master_status{name="lead"} 0');
    expect(await standby.get("/readyz")).toEqual([200, "ok\n"]);
  });

  test.runIf(hasPromtool)("promtool finds nothing wrong with them", async () => {
    const check = (input: string) => startCommand("promtool", ["check", "metrics"], { input }).result;
    const [, text] = await (await run()).get("/metrics");
    expect(await check(text)).toMatchObject({ code: 0, stderr: "" });
    expect((await check(text.replaceAll("_adds_total", "_adds"))).code).not.toBe(0);
  });
});

test("an outage makes it unready but not unhealthy, and a reconcile that ignores its timeout unhealthy", async () => {
  const { options, get } = served();
  const { operator, cluster, clock, state, sleep, start, putSite } = slowWorld({}, options);
  operator.control(Website, { timeout: 1000, reconcile: async () => void (await sleep(100_000)) });
  const probes = async () => [(await get("/healthz"))[0], (await get("/readyz"))[0]];
  await start();
  expect([await probes(), (await get("/other"))[0]]).toEqual([[200, 200], 404]);
  state.isRefusing = true;
  cluster.expireWatches();
  await clock.advance(120_000);
  expect(await probes()).toEqual([200, 503]);
  state.isRefusing = false;
  await putSite("blog", "");
  while (operator.stats().running === 0) await clock.advance(1000);
  await clock.advance(30_000);
  expect(await probes()).toEqual([200, 200]);
  await clock.advance(40_000);
  expect(await get("/healthz")).toEqual([503, "A reconcile of website ignores its timeout.\n"]);
  expect(
    seriesOf((await get("/metrics"))[1]).get(
      'workqueue_longest_running_processor_seconds{controller="website",name="website"}',
    ),
  ).toBeGreaterThan(69);
});

test("a server that is slow to take the conditions does not make it unhealthy", async () => {
  const { options, get } = served();
  const delays = { reply: ({ path }: { path: string }) => (path.includes("/status") ? 100_000 : 0) };
  const { operator, clock, start, putSite } = slowWorld(delays, { ...options, timeout: 200_000 });
  operator.control(Website, { timeout: 1000, conditions: true, reconcile() {} });
  await start();
  await putSite("blog", "");
  await clock.advance(70_000);
  expect([operator.stats().running, (await get("/healthz"))[0]]).toEqual([1, 200]);
});

test("it is not ready before the kinds in reads are watched", async () => {
  const { options, get } = served();
  const cluster = createFakeCluster({ kinds: [ConfigMap, Secret] });
  let answer = () => {};
  const answered = new Promise<void>((resolve) => (answer = resolve));
  let isWatching = false;
  const stream: typeof cluster.stream = async (sent) => {
    if (sent.path.includes("/secrets")) await answered;
    return cluster.stream(sent).finally(() => (isWatching = true));
  };
  const transport = { request: cluster.request.bind(cluster), stream };
  const operator = createOperator({ fieldManager: "m", transport, ...options });
  operator.control(ConfigMap, { reads: [Secret], reconcile() {} });
  onTestFinished(() => operator.stop());
  const starting = operator.start();
  await waitFor("the other watch", () => isWatching);
  expect((await get("/readyz"))[0]).toBe(503);
  answer();
  await starting;
  expect((await get("/readyz"))[0]).toBe(200);
});

test("a port that is taken is a clear error, and a stop frees it", async () => {
  const { options, address } = served();
  function operatorOn(port: number) {
    const transport = createFakeCluster({ kinds: [ConfigMap] });
    const operator = createOperator({ fieldManager: "m", transport, ...options, server: { port, host: "127.0.0.1" } });
    operator.control(ConfigMap, { reconcile() {} });
    onTestFinished(() => operator.stop());
    return operator;
  }
  const first = operatorOn(0);
  await first.start();
  const { port } = address;
  await expect(operatorOn(port).start()).rejects.toThrow(
    `server: cannot listen on 127.0.0.1:${port}. Another program listens there.`,
  );
  await first.stop();
  await expect(fetch(`http://127.0.0.1:${port}/healthz`)).rejects.toThrow();
  expect(() => operatorOn("8080" as never)).toThrow("server.port: expected a number from 0 to 65535, got a string.");
});
