import { BEFORE_FIRST_APPLY, type Owner } from "../../merge/managed-fields.js";

/** The names under which kubectl writes a whole manifest without server-side apply. */
const CLIENT_SIDE = ["kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace"];

/**
 * Whether an owner dates from before the object came under server-side apply, so that what it holds stays when an
 * apply drops it. A controller's former name cannot be told from another controller, so it does not count.
 */
export function isLeftover({ manager, operation, subresource }: Owner, all: readonly Owner[]): boolean {
  if (operation === "Apply" || (subresource ?? "status") !== "status") return false;
  const appliers = all.filter((other) => other.operation === "Apply" && other.subresource === subresource);
  if (manager === BEFORE_FIRST_APPLY || appliers.some((other) => other.manager === manager)) return true;
  return appliers.length > 0 && CLIENT_SIDE.includes(manager);
}
