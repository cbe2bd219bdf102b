import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { onTestFinished } from "vitest";
import { ENVIRONMENT } from "../../src/base/environment.js";
import { createOperator, type OperatorOptions } from "../../src/controller.js";
import { createApplier, type TransportRequest } from "../../src/index.js";
import { createFakeCluster } from "../../src/testing.js";
import { Random } from "../differential/random.js";
import { ManualClock } from "./manual-clock.js";
import { Website } from "./stage.js";

/** In milliseconds, asked anew each time. */
interface Delays {
  readonly request?: (request: TransportRequest) => number;
  readonly reply?: (request: TransportRequest) => number;
  readonly event?: (request: TransportRequest) => number;
}

/** A fake cluster and an operator on a manual clock, with delays between them. */
export function slowWorld(delays: Delays = {}, options: Partial<OperatorOptions> = {}) {
  const clock = new ManualClock();
  const source = new Random(1);
  const random = { fraction: () => source.below(2 ** 32) / 2 ** 32, uuid: () => `id-${source.below(2 ** 32)}` };
  const environment = { [ENVIRONMENT]: { clock, random } };
  const cluster = createFakeCluster({ kinds: [Website, ConfigMap, Secret], ...environment });
  const sleep = (duration = 0) => duration > 0 && new Promise<void>((end) => clock.after(duration, end));
  const state = { isStarted: false, isRefusing: false };
  const refusal = JSON.stringify({ kind: "Status", status: "Failure", code: 403, reason: "Forbidden", message: "No." });
  const transport = {
    async request(request: TransportRequest) {
      if (state.isRefusing) return { status: 403, headers: {}, body: refusal };
      if (state.isStarted) await sleep(delays.request?.(request));
      const reply = await cluster.request(request);
      if (state.isStarted) await sleep(delays.reply?.(request));
      return reply;
    },
    async stream(request: TransportRequest) {
      const reply = await cluster.stream(request);
      async function* body() {
        if (state.isRefusing) return yield Buffer.from(refusal);
        for await (const chunk of reply.body) {
          await sleep(delays.event?.(request));
          yield chunk;
        }
      }
      return { ...reply, status: state.isRefusing ? 403 : reply.status, body: body() };
    },
  };
  const errors: string[] = [];
  const warnings: string[] = [];
  const operator = createOperator({
    fieldManager: "operator",
    transport,
    leaderElection: false,
    onError: (error, { name }) => errors.push(`${name}: ${error.message}`),
    onWarning: (warning) => warnings.push(warning),
    ...environment,
    ...options,
  });
  const stop = () => Promise.all([operator.stop({ timeout: 0 }), clock.advance(5000)]).then(() => {});
  onTestFinished(stop);
  const user = createApplier({ fieldManager: "user", transport: cluster, ...environment });
  async function start() {
    await operator.start();
    state.isStarted = true;
  }
  const putSite = (name: string, html: string) => user.apply(Website(name, "prod").withSpec({ html }));
  return { clock, cluster, operator, user, errors, warnings, state, sleep, start, stop, putSite };
}
