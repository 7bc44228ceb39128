import { type Connection, withCollections } from "../../capi/client/connection";
import { offersInPlaceUpdates } from "../../capi/client/reads";
import { type ClassEdit, forecastClassEdit } from "../../capi/model/class-edit";
import { CLUSTER_NAME_LABEL, type Live, poolNames } from "../../capi/model/cluster";
import { liveOf } from "../../capi/model/counts";
import { plainFlavor } from "../../capi/plain/flavor";
import { isUncertain } from "../../core/plan/change";
import { isMachinePool } from "../../core/plan/pool-names";
import { recordOf } from "../../core/plan/record";
import { counted } from "../../core/plan/render";
import { groupsOf, same } from "../../core/values";
import { ALL_NAMESPACES, type Collection } from "../../kube/collection";
import { isDenied, type KubeObject } from "../../kube/object";
import { code } from "../markdown";
import type { Finding, Remark } from "../review/findings";
import { type Summary, summarizeChanges } from "../review/summary";
import { editsIn } from "./edits";
import type { Manifests } from "./manifests";

export interface ClassDiff extends Summary {
  /** The classes that the file changes or may change, and how many clusters use each. */
  classes: { namespace: string; name: string; clusters: number }[];
}

/** A class may serve clusters of any namespace. `undefined` if the login may not list the kind there. */
const listed = <T extends KubeObject>(collection: Collection<T>): Promise<T[] | undefined> =>
  collection.list().then(
    ({ items }) => items,
    (error: unknown) => {
      if (!isDenied(error)) throw error;
      return undefined;
    },
  );

async function readClusters(connection: Connection): Promise<{ all: Live[]; everywhere: boolean }> {
  const wide = withCollections({ ...connection, namespace: ALL_NAMESPACES });
  const found = await listed(wide.clusters);
  const clusters = found ?? (await connection.clusters.list()).items;
  const scope = found ? wide : connection;
  const hasMachinePools = clusters.some((cluster) => poolNames(cluster).some(isMachinePool));
  const [updatesInPlace, ...lists] = await Promise.all([
    offersInPlaceUpdates(connection),
    listed(scope.deployments),
    hasMachinePools ? listed(scope.machinePools) : [],
  ]);
  const keyOf = ({ metadata }: KubeObject): string => `${metadata.namespace}/${metadata.labels?.[CLUSTER_NAME_LABEL]}`;
  const byCluster = lists.map(
    (list) => list && new Map(groupsOf(list, keyOf).map((group) => [keyOf(group[0]), group])),
  );
  const all = clusters.map((cluster) => {
    const { namespace, name } = cluster.metadata;
    const [deployments, machinePools] = byCluster.map((groups) => groups && (groups.get(`${namespace}/${name}`) ?? []));
    return { ...liveOf(cluster, deployments, machinePools), updatesInPlace };
  });
  return { all: all.filter(({ cluster }) => !cluster.metadata.deletionTimestamp), everywhere: !!found };
}

/** What the edit changes, and what no forecast here can check. */
function blindSpots({ before, after }: ClassEdit): string[] {
  const rulesIn = (value: unknown): unknown[] =>
    typeof value !== "object" || value === null
      ? []
      : Object.entries(value).flatMap(([key, item]) =>
          key === "x-kubernetes-validations" || key === "format" ? [[key, item]] : rulesIn(item),
        );
  const olds = rulesIn(before.variables);
  const news = rulesIn(after.variables);
  const isNew = news.some((rule) => !olds.some((old) => same(old, rule)));
  return isNew ? ["the variables were not checked against the class's new CEL rules and formats."] : [];
}

export async function diffClasses(connection: Connection, manifests: Manifests): Promise<ClassDiff> {
  const { namespace } = connection;
  const [edits, { all, everywhere }] = await Promise.all([editsIn(connection, manifests), readClusters(connection)]);
  const changes: Finding[] = [];
  const warnings: Remark[] = [];
  const classes: ClassDiff["classes"] = [];
  for (const edit of edits) {
    const { name } = edit.before.metadata;
    const users = all.filter(({ cluster: { metadata, topology } }) =>
      same([topology.class, topology.classNamespace ?? metadata.namespace], [name, namespace]),
    );
    classes.push({ namespace, name, clusters: users.length });
    const unchecked = blindSpots(edit);
    for (const live of users) {
      const urn = `${live.cluster.metadata.namespace}/${live.cluster.metadata.name}`;
      const place = { urn, cluster: urn.startsWith(`${namespace}/`) ? live.cluster.metadata.name : urn };
      const lines = forecastClassEdit(live, edit, plainFlavor.rules);
      changes.push(...lines.map((line) => ({ ...place, ...recordOf(line), uncertain: isUncertain(line) })));
      warnings.push(
        ...[...new Set(lines.flatMap((line) => line.warnings ?? []))].map((text) => ({ ...place, text })),
        ...unchecked.map((text) => ({ ...place, text, kind: "unchecked" as const })),
      );
    }
  }
  const aboutClass = (name: string, text: string): Remark => ({
    cluster: name,
    urn: `${namespace}/${name}`,
    text,
    kind: "unchecked",
  });
  const unknown = manifests.classes
    .map(({ metadata }) => metadata.name)
    .filter((name) => !classes.some((each) => each.name === name));
  warnings.push(
    ...unknown.map((name) =>
      aboutClass(name, `the namespace ${namespace} has no such class yet. If it should, set --namespace.`),
    ),
    ...(everywhere ? [] : classes).map(({ name }) =>
      aboutClass(
        name,
        `this login may list clusters only in ${namespace}, and other namespaces may use the class too.`,
      ),
    ),
  );
  if (classes.length + unknown.length === 0)
    throw new Error(`no class in the namespace ${namespace} uses a template of the file.`);
  return { classes, ...summarizeChanges({ changes, warnings }) };
}

/** A sentence to lead the Markdown. */
export function introductionOf({ classes }: ClassDiff): string {
  const uses = classes
    .slice(0, 10)
    .map(({ namespace, name, clusters }) => `${code(`${namespace}/${name}`)} has ${counted(clusters, "cluster")}`);
  return uses.length > 0 ? `The class ${uses.join("; ")}.` : "";
}
