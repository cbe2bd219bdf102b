// Names, labels and buckets are controller-runtime's, so that its dashboards and alerts work.
import type { RequestEvent } from "../../http/events.js";
import { family, Histogram, type Labels, type Sample } from "./prometheus.js";

const RECONCILE_BUCKETS = [
  0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2,
  2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
];
const QUEUE_BUCKETS = [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1, 1, 10, 100, 1000];

/** `requeue` is a retry with no error: the reconcile lost a race. */
export type ReconcileOutcome = "success" | "error" | "requeue" | "requeue_after";

/** What one controller is doing now. */
export interface ControllerGauges {
  readonly concurrency: number;
  readonly depth: number;
  /** For how many milliseconds each running reconcile has run. */
  readonly running: readonly number[];
}

/** What the operator knows without being asked for metrics. */
export interface OperatorGauges {
  readonly lease: string | undefined;
  readonly leading: boolean;
  readonly sent: number;
  readonly skipped: number;
  readonly fights: number;
  readonly loops: number;
}

/** The counts of one controller. Times are in milliseconds. */
export class ControllerMetrics {
  readonly name: string;
  readonly gauges: () => ControllerGauges;
  readonly outcomes: Record<ReconcileOutcome, number> = { success: 0, error: 0, requeue: 0, requeue_after: 0 };
  readonly reconcileTime = new Histogram(RECONCILE_BUCKETS);
  readonly queueTime = new Histogram(QUEUE_BUCKETS);
  readonly workTime = new Histogram(QUEUE_BUCKETS);
  terminalErrors = 0;
  timeouts = 0;
  adds = 0;
  retries = 0;

  constructor(name: string, gauges: () => ControllerGauges) {
    this.name = name;
    this.gauges = gauges;
  }

  reconciled(outcome: ReconcileOutcome, waited: number, duration: number): void {
    this.outcomes[outcome]++;
    this.queueTime.observe(waited / 1000);
    this.workTime.observe(duration / 1000);
    this.reconcileTime.observe(duration / 1000);
  }
}

/** No label names an object, so the number of series does not grow with the cluster. */
export class Metrics {
  readonly controllers: ControllerMetrics[] = [];
  readonly #requests = new Map<string, { readonly labels: Labels; count: number }>();

  requested({ method, status }: RequestEvent, host: string): void {
    const labels = { code: status === 0 ? "<error>" : String(status), host, method };
    const key = Object.values(labels).join();
    const series = this.#requests.get(key) ?? { labels, count: 0 };
    series.count++;
    this.#requests.set(key, series);
  }

  text({ lease, leading, sent, skipped, fights, loops }: OperatorGauges): string {
    const requests = [...this.#requests.values()].map(({ labels, count }): Sample => [labels, count]);
    const { user, system } = process.cpuUsage();
    return [
      ...this.#ofReconciles(),
      ...this.#ofQueues(),
      family("rest_client_requests_total", "Requests to the API server.", requests),
      family(
        "leader_election_master_status",
        "1 if this replica leads, else 0.",
        lease ? [[{ name: lease }, Number(leading)]] : [],
      ),
      family("gen_applyconfig_applies_total", "Applies that were sent, and that were skipped as needless.", [
        [{ result: "sent" }, sent],
        [{ result: "skipped" }, skipped],
      ]),
      family("gen_applyconfig_fights_total", "Applies that took fields back in a fight with another manager.", [
        [{}, fights],
      ]),
      family("gen_applyconfig_loops_total", "Writes in a loop that only the operator's own writes keep going.", [
        [{}, loops],
      ]),
      family("process_cpu_seconds_total", "User and system CPU time.", [[{}, (user + system) / 1e6]]),
      family("process_resident_memory_bytes", "Resident memory.", [[{}, process.memoryUsage.rss()]]),
    ].join("");
  }

  #ofReconciles(): string[] {
    const each = (name: string, help: string, value: (metrics: ControllerMetrics) => Sample[1]): string =>
      family(
        `controller_runtime_${name}`,
        help,
        this.controllers.map((it) => [{ controller: it.name }, value(it)]),
      );
    const outcomes = this.controllers.flatMap(({ name, outcomes }) =>
      Object.entries(outcomes).map(([result, count]): Sample => [{ controller: name, result }, count]),
    );
    return [
      family("controller_runtime_reconcile_total", "Reconciles that have ended.", outcomes),
      each("reconcile_errors_total", "Reconciles that failed.", (it) => it.outcomes.error),
      each("terminal_reconcile_errors_total", "Reconciles that threw a TerminalError.", (it) => it.terminalErrors),
      each("reconcile_timeouts_total", "Reconciles that outlasted their timeout.", (it) => it.timeouts),
      each("reconcile_time_seconds", "How long a reconcile takes.", (it) => it.reconcileTime),
      each("max_concurrent_reconciles", "The controller's concurrency.", (it) => it.gauges().concurrency),
      each("active_workers", "Reconciles that are running.", (it) => it.gauges().running.length),
    ];
  }

  #ofQueues(): string[] {
    const each = (name: string, help: string, value: (metrics: ControllerMetrics) => Sample[1]): string =>
      family(
        `workqueue_${name}`,
        help,
        this.controllers.map((it) => [{ controller: it.name, name: it.name }, value(it)]),
      );
    const seconds = (it: ControllerMetrics): number[] => it.gauges().running.map((duration) => duration / 1000);
    return [
      each("depth", "Objects that wait for their turn.", (it) => it.gauges().depth),
      each("adds_total", "Times that an object was queued.", (it) => it.adds),
      each("retries_total", "Times that an object was queued with a delay.", (it) => it.retries),
      each("queue_duration_seconds", "How long an object waits for its turn.", (it) => it.queueTime),
      each("work_duration_seconds", "How long an object's turn takes.", (it) => it.workTime),
      each("unfinished_work_seconds", "The time that running reconciles have taken so far.", (it) =>
        seconds(it).reduce((sum, each) => sum + each, 0),
      ),
      each("longest_running_processor_seconds", "The time that the oldest running reconcile has taken so far.", (it) =>
        Math.max(0, ...seconds(it)),
      ),
    ];
  }
}
