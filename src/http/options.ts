import { InvalidConfigError } from "../base/invalid-config-error.js";
import { isObject } from "../base/json.js";
import type { ApplierEvent } from "./events.js";
import type { KubeConfigLike } from "./kubeconfig/kube-config-like.js";
import type { Transport } from "./transport.js";

/** How to reach a cluster, and what to do when that goes wrong. */
export interface ConnectionOptions {
  /** A `KubeConfig` of @kubernetes/client-node 1.x or 2.x. Default: `KUBECONFIG`, `~/.kube/config`, then in-cluster. */
  readonly kubeConfig?: KubeConfigLike | undefined;
  /** In place of `kubeConfig`: a fake cluster, or your own. */
  readonly transport?: Transport | undefined;
  /** Milliseconds that one attempt may take, from connecting to the reply's last byte. Default: 30,000. */
  readonly timeout?: number | undefined;
  /** How faults that pass are retried. `false` sends every request once. */
  readonly retry?: RetryOptions | false | undefined;
  /** Gets every warning from the server. By default, each distinct one goes to `process.emitWarning` once. */
  readonly onWarning?: ((message: string) => void) | undefined;
  /** Gets each request, retry and skip. An error that it throws does not fail the request. */
  readonly onEvent?: ((event: ApplierEvent) => void) | undefined;
}

/** Waits double from `initialDelay` to `maxDelay`, with jitter. A server's `Retry-After` lengthens them. */
export interface RetryOptions {
  /** Milliseconds from a request's first attempt after which no other starts. Default: 60,000. */
  readonly deadline?: number | undefined;
  /** In milliseconds. Default: 100. */
  readonly initialDelay?: number | undefined;
  /** In milliseconds. Default: 5,000. */
  readonly maxDelay?: number | undefined;
}

export interface ApiOptions extends ConnectionOptions {
  /** As kubectl's `--kubeconfig`. */
  readonly kubeConfigFile?: string | undefined;
  /** As kubectl's `--context`. */
  readonly context?: string | undefined;
}

export function checkOptions({ transport, kubeConfig, retry }: ConnectionOptions): void {
  if (transport && kubeConfig) {
    throw new InvalidConfigError("transport", "takes the place of kubeConfig. Give one or the other.");
  }
  if (transport !== undefined && typeof transport?.request !== "function") {
    throw new InvalidConfigError("transport", "must have a request method.");
  }
  if (kubeConfig !== undefined && typeof kubeConfig?.getCurrentCluster !== "function") {
    throw new InvalidConfigError(
      "kubeConfig",
      "must be a KubeConfig of @kubernetes/client-node, not a file's name or contents.",
    );
  }
  if (retry !== undefined && retry !== false && !isObject(retry)) {
    throw new InvalidConfigError("retry", "must be false, or an object such as { deadline: 10_000 }.");
  }
}

/** Beyond this, `setTimeout` fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Checks an option that is a span of time. */
export function milliseconds(name: string, value: unknown, fallback: number, least = 1): number {
  if (value === undefined) return fallback;
  if (typeof value === "number" && value >= least) return Math.min(value, LONGEST_TIMER);
  throw new InvalidConfigError(name, `must be a number of milliseconds, at least ${least}.`);
}
