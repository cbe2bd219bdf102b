import {
  callback,
  checkThat,
  isRecord,
  milliseconds,
  optionsOf,
  refuseArgument,
  type Check,
} from "../base/arguments.js";
import type { WithEnvironment } from "../base/environment.js";
import type { ApplierEvent } from "./events.js";
import type { KubeConfigLike } from "./kube-config-like.js";
import type { Transport } from "./transport.js";

/** How to reach a cluster, and what to do when that goes wrong. */
export interface ConnectionOptions {
  /** A `KubeConfig` of @kubernetes/client-node 1.x or 2.x. Default: `KUBECONFIG`, `~/.kube/config`, then in-cluster. */
  readonly kubeConfig?: KubeConfigLike | undefined;
  /** In place of `kubeConfig`: a fake cluster, or your own. */
  readonly transport?: Transport | undefined;
  /** Milliseconds that one attempt may take, from connecting to the reply's last byte. Default: 40,000. */
  readonly timeout?: number | undefined;
  /** How temporary failures are retried. `false` sends every request once. */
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

export interface ApiOptions extends ConnectionOptions, WithEnvironment {
  /** As kubectl's `--kubeconfig`. */
  readonly kubeConfigFile?: string | undefined;
  /** As kubectl's `--context`. */
  readonly context?: string | undefined;
}

const retryOptions = optionsOf<RetryOptions>({
  deadline: milliseconds(0),
  initialDelay: milliseconds(),
  maxDelay: milliseconds(),
});

const retry: Check<RetryOptions | false> = (value, path) => {
  if (value === false) return false;
  if (!isRecord(value)) refuseArgument(path, "false, or an object such as { deadline: 10_000 }", value);
  return retryOptions(value, path);
};

function withMethod(name: string, expected: string): Check<unknown> {
  return checkThat(expected, (value) => isRecord(value) && typeof value[name] === "function");
}

/** For the public edge. `Api` takes its options as checked. */
export const connectionChecks: Readonly<Record<keyof ConnectionOptions, Check<unknown>>> = {
  kubeConfig: withMethod("getCurrentCluster", "a KubeConfig of @kubernetes/client-node, not a file's name or contents"),
  transport: withMethod("request", "an object with a request method"),
  timeout: milliseconds(),
  retry,
  onWarning: callback,
  onEvent: callback,
};
