import { CronJob } from "gen-applyconfig/k8s/batch/v1";
import { Pod, Service } from "gen-applyconfig/k8s/core/v1";
import { NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { test } from "vitest";
import { Machine, Trait } from "../scenarios/kinds.js";
import { checkSameValues } from "./same-values.js";

test.for([CronJob, Pod, Service, NetworkPolicy, Trait, Machine].map((each) => each["~kind"]))(
  "setters, callbacks, configs and merge give the same $kind, and lose nothing",
  (kind) => checkSameValues(kind, 150),
);
