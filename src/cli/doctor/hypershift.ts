import { DEFAULT_NAMESPACE } from "../../hypershift/id";
import { API_VERSION, CLUSTERS, POOLS, type WireCluster, type WirePool } from "../../hypershift/model/wire";
import { Collection } from "../../kube/collection";
import { checkDryRuns } from "./dry-runs";
import { checkLimit, checkSecret, checkWatch, explainListFailure, type Target } from "./kube";
import { checkKubeconfig } from "./kubeconfig";
import { cannotReplace, NO_POOLS, REPLACEMENT } from "./replacement";
import { type Examine, type Outcome, pass, unknown } from "./report";

/** The operator says in these conditions whether it can make a pool's machines. */
const isPrecondition = (type: string): boolean => type.startsWith("Valid") || type === "ReconciliationActive";

function checkPool({ metadata, spec, status }: WirePool): Outcome {
  const subject = `${spec.clusterName}/${metadata.name}`;
  const conditions = status?.conditions?.filter(({ type }) => isPrecondition(type)) ?? [];
  const blocker = conditions.find((condition) => condition.status === "False");
  if (blocker) return cannotReplace(subject, `${blocker.type} is False: ${blocker.message || blocker.reason}`);
  if (conditions.length > 0)
    return pass("a pool is valid for the operator; its platform's quota was not asked", subject);
  return unknown("the operator has not reported on a pool", "Check that the operator runs.", subject);
}

export const examine: Examine = async (report, session, { connection, namespace = DEFAULT_NAMESPACE }) => {
  const client = await checkKubeconfig(report, session, "hypershift", connection);
  const target = ({ plural }: { plural: string }): Target => ({
    http: client(),
    namespace,
    apiVersion: API_VERSION,
    plural,
  });
  let clusters: WireCluster[] = [];
  let pools: WirePool[] = [];
  await report.require(
    "namespace",
    async () => {
      clusters = (await Collection.of(client(), CLUSTERS, namespace).list()).items;
      pools = (await Collection.of(client(), POOLS, namespace).list()).items;
      return pass(`its clusters and pools may be listed, and it has ${clusters.length} and ${pools.length}`, namespace);
    },
    explainListFailure,
  );
  await report.check("API versions", () => pass(`it serves ${API_VERSION}`));
  await report.check("watch", () => checkWatch(target(CLUSTERS), clusters));
  await report.check("limit", () => checkLimit(target(CLUSTERS), clusters));
  await checkDryRuns(report, () => ({ target: target(CLUSTERS), existing: clusters }));
  await checkDryRuns(report, () => ({ target: target(POOLS), existing: pools }));
  await report.check("kubeconfig", () =>
    checkSecret(target(CLUSTERS), clusters.map(({ status }) => status?.kubeconfig?.name).find(Boolean), "kubeconfig"),
  );
  const staying = pools.filter(({ metadata }) => !metadata.deletionTimestamp);
  await report.check(REPLACEMENT, () => (staying.length > 0 ? staying.map(checkPool) : NO_POOLS));
};
