// How a kind with no rule of its own is judged: by kstatus's conditions, and else by the types that are usual.
import { listMember, member, textMember, type Json } from "../../base/json.js";
import { byAncestors } from "./gateway-api.js";
import { byCondition, condition, conditionIf, describeCondition, failed, failedBy, lagging } from "./status.js";
import { NO_REPORT, progressing, ready, type Observed, type Readiness } from "./status.js";

const KSTATUS = ["Ready", "Stalled", "Reconciling"];
/** Types that are true when all is well, such as `Available` and `DatabaseReady`. */
const GOOD =
  /^(Accepted|Admitted|Completed?|Deployed|Established|Installed|Programmed|Reconciled|ResolvedRefs|Succeeded|Valid)$|(?<!Not|Un)(Available|Healthy|Ready|Synced)$/;
const BAD = /^(Degraded|Error|Failed)$/;

/** With `expectsConditions`, an object that has none is waiting for its controller. */
export function byConventions(object: Observed, expectsConditions: boolean): Readiness {
  const { metadata, status } = object;
  const all = listMember(status, "conditions");
  const hasReady = condition(status, "Ready") !== undefined;
  const good = all.filter((each) => GOOD.test(typeOf(each)));
  const faults = all.filter((each) => BAD.test(typeOf(each)) && isTrue(each));
  // A condition that is not read, and that nobody updates any more, must not hold the object up for ever.
  const standard = all.filter((each) => KSTATUS.includes(typeOf(each)));
  const usual = good.length > 0 ? [...good, ...faults] : all;
  const verdict = lagging(metadata, [...standard, ...(hasReady ? [] : usual)]) ?? failedBy(status, "Stalled");
  if (verdict) return verdict;
  const reconciling = conditionIf(status, "Reconciling", "True");
  if (reconciling) return progressing(describeCondition(reconciling));
  if (hasReady) return byCondition(status, "Ready");

  // What runs to an end has `Succeeded` at Unknown until then.
  const failure = conditionIf(status, "Failed", "True") ?? conditionIf(status, "Succeeded", "False");
  if (failure) return failed(describeCondition(failure));
  const obstacle = good.find((each) => !isTrue(each)) ?? faults[0];
  if (obstacle) return progressing(describeCondition(obstacle));
  if (good.length > 0) return ready(good.map(describeCondition).join(" "));
  // Beside `Available` this may mean a rollout that has finished, as it does for a Deployment.
  const underWay = conditionIf(status, "Progressing", "True");
  if (underWay) return progressing(describeCondition(underWay));

  if (listMember(status, "ancestors").some((each) => member(each, "ancestorRef"))) return byAncestors(object);
  return expectsConditions && all.length === 0 ? progressing(NO_REPORT) : ready("It reports nothing to wait for.");
}

function typeOf(found: Json): string {
  return textMember(found, "type");
}

function isTrue(found: Json): boolean {
  return member(found, "status") === "True";
}
