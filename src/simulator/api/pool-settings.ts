import { secondsOf } from "../duration";
import type { Pool } from "../objects";
import { forbidden, invalidValue, type Cause } from "./errors";

const reservedTaint =
  /^(node\.(cloudprovider\.)?kubernetes\.io\/(?!out-of-service$)|node\.cluster\.x-k8s\.io\/(uninitialized|outdated-revision)$|node-role\.kubernetes\.io\/master$)/;

/** What the webhook refuses in a pool's health check, strategy and taints. It names fields in the stored version. */
export function poolSettingCauses(pool: Pool, hasV1beta2: boolean): Cause[] {
  const at = (v1beta1: string, v1beta2 = v1beta1): string =>
    `spec.topology.workers.machineDeployments[${pool.name}].${hasV1beta2 ? v1beta2 : v1beta1}`;
  const causes: Cause[] = [];
  const checkAmount = (path: string, value: unknown): void => {
    if (value === undefined || Number.isInteger(value) || (typeof value === "string" && /^-?\d+%$/.test(value))) return;
    causes.push(invalidValue(path, value, "must be either an int or a percentage"));
  };

  const { enable, ...check } = pool.machineHealthCheck ?? {};
  if (enable && !Object.keys(check).length) {
    const why = "cannot be set to true as the health check is defined in neither the Cluster nor the ClusterClass";
    causes.push(forbidden(at("machineHealthCheck.enable", "healthCheck.enable"), why));
  }
  const startup = secondsOf(check.nodeStartupTimeout ?? "0");
  if (startup !== 0 && startup < 30) {
    const path = at("machineHealthCheck.nodeStartupTimeout", "healthCheck.checks.nodeStartupTimeoutSeconds");
    causes.push(invalidValue(path, hasV1beta2 ? startup : check.nodeStartupTimeout, "must be at least 30s"));
  }
  const limit = at("machineHealthCheck.maxUnhealthy", "healthCheck.remediation.triggerIf.unhealthyLessThanOrEqualTo");
  checkAmount(limit, check.maxUnhealthy);
  if (!hasV1beta2) return causes;

  const { maxSurge, maxUnavailable } = pool.strategy?.rollingUpdate ?? {};
  const rollingUpdate = at("rollout.strategy.rollingUpdate");
  checkAmount(`${rollingUpdate}.maxSurge`, maxSurge);
  checkAmount(`${rollingUpdate}.maxUnavailable`, maxUnavailable);
  if (maxSurge === 0 && maxUnavailable === 0) {
    causes.push(invalidValue(rollingUpdate, "0", "maxUnavailable and maxSurge cannot both be 0"));
  }
  for (const [index, { key }] of (pool.taints ?? []).entries()) {
    if (reservedTaint.test(key)) causes.push(invalidValue(at(`taints[${index}].key`), key, "taint key is not allowed"));
  }
  return causes;
}
