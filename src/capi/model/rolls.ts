import { type FieldChange, fieldChanges, type Unchecked } from "../../core/plan/change";
import { copy, differences, type Fields, hasUnknown, isUnknown, keysOf, mapValues, own, same } from "../../core/values";
import { poolTemplateChange, withDefaults } from "./class-patches";
import type { Cluster, ClusterClass, Live, LivePool } from "./cluster";
import type { FlavorRules } from "./rules";

// A pool rolls for five reasons only: its version, its two templates, its failure domain, and `rolloutAfter`.

/** The cluster and one pool of it, before the edits or after. */
export interface Side {
  cluster: Cluster;
  pool: LivePool;
}

export interface Roll {
  /** Empty if it is certain. */
  unchecked: Unchecked[];
  /** The cluster's inputs that cause it. */
  fields?: FieldChange[];
  note?: string;
  /** It makes no new template, so machines from before an unfinished roll may turn out to be up to date again. */
  sameTemplates?: boolean;
}

/** What a template's patches see: the variables with their defaults, and the built-in ones that a change can alter. */
export function patchInputs(clusterClass: ClusterClass | undefined, cluster: Cluster, pool?: LivePool): Fields {
  const { version, variables, controlPlane } = cluster.topology;
  const given = { ...mapValues(clusterClass?.variables ?? {}, () => undefined), ...variables, ...pool?.variables };
  const { labels, annotations } = cluster.metadata;
  const builtin = {
    cluster: { topology: { version }, metadata: { labels, annotations } },
    controlPlane: { version, replicas: controlPlane?.replicas },
    machineDeployment: pool && {
      version,
      replicas: pool.replicas,
      metadata: { labels: pool.labels, annotations: pool.annotations },
    },
  };
  return copy({
    ...mapValues(given, (value, name) => withDefaults(value, own(clusterClass?.variables, name))),
    builtin,
  });
}

const differing = (before: unknown, after: unknown): Roll | undefined => {
  if (same(before, after)) return undefined;
  const certain = !hasUnknown(after) || differences(before, after).some(({ to }) => !hasUnknown(to));
  return { unchecked: certain ? [] : ["unknownInput"] };
};

function variablesRoll(before: Side, after: Side, live: Live, rules: FlavorRules): Roll | undefined {
  if (isUnknown(after.pool.variables)) return { unchecked: ["unknownInput"] };
  const [olds, news] = [before, after].map(({ cluster, pool }) => patchInputs(live.class, cluster, pool)) as [
    Fields,
    Fields,
  ];
  const changed = keysOf(olds, news).filter((name) => name !== "builtin" && !same(own(olds, name), own(news, name)));
  const overridden = (name: string): boolean =>
    !same(own(before.pool.variables, name), own(after.pool.variables, name));
  const fields = changed
    .filter((name) => !overridden(name))
    .flatMap((name) =>
      rules.variableFields(
        name,
        ...([before, after].map(({ cluster }) => own(cluster.topology.variables, name)) as [unknown, unknown]),
      ),
    );
  const machine = (inputs: Fields): Fields =>
    Object.fromEntries(rules.machineVariables.map((name) => [name, own(inputs, name)]));
  const known = differing(machine(olds), machine(news));
  if (!live.class) {
    // The cluster's other variables have a line of their own, which covers every pool.
    return known ? { ...known, fields } : changed.some(overridden) ? { unchecked: ["unpublished"] } : undefined;
  }
  const rendered = poolTemplateChange(live.class, before.pool.class ?? "", [olds, news]);
  if (!rendered) return undefined;
  if (rendered.certain || known?.unchecked.length === 0) return { unchecked: [], fields };
  if (hasUnknown(news)) return { unchecked: ["unknownInput"], fields };
  return { unchecked: ["unpublished"], fields, note: `(read by the class's patch "${rendered.patch}")` };
}

function classRoll(before: Side, after: Side, { class: clusterClass }: Live): Roll | undefined {
  const [was, now] = [before, after].map(({ pool }) => clusterClass?.pools.find(({ name }) => name === pool.class));
  const domains = differing(
    before.pool.failureDomain ?? was?.failureDomain,
    after.pool.failureDomain ?? now?.failureDomain,
  );
  if (domains || before.pool.class === after.pool.class) return domains && { ...domains, sameTemplates: true };
  // Two classes with templates of their own may still render the same.
  return { unchecked: [isUnknown(after.pool.class) ? "unknownInput" : "unpublished"] };
}

function timedRoll(before: Side, { pool }: Side, { machineSets, readAt }: Live): Roll | undefined {
  if (pool.rolloutAfter === undefined || pool.rolloutAfter === before.pool.rolloutAfter) return undefined;
  if (isUnknown(pool.rolloutAfter)) return { unchecked: ["unknownInput"] };
  const due = Date.parse(pool.rolloutAfter);
  if (readAt !== undefined && due > readAt) return { unchecked: ["scheduled"] };
  const made = (machineSets ?? [])
    .filter((set) => set.pool === pool.name)
    .map(({ metadata }) => Date.parse(metadata.creationTimestamp ?? ""));
  if (made.length === 0) return { unchecked: ["hidden"] };
  return Math.max(...made) < due ? { unchecked: [] } : undefined;
}

/** Whether the edits start a roll of this pool. `running` is the version that its machines have. */
export function rollOf(before: Side, after: Side, running: string, live: Live, rules: FlavorRules): Roll | undefined {
  const { version } = after.cluster.topology;
  const upgrade = differing(running, version);
  const rolls = [
    upgrade && { ...upgrade, fields: fieldChanges(running, version, ["version"]) },
    variablesRoll(before, after, live, rules),
    classRoll(before, after, live),
    timedRoll(before, after, live),
  ].filter((roll) => roll !== undefined);
  if (rolls.length === 0) return undefined;
  const fields = rolls.flatMap((roll) => roll.fields ?? []);
  const certain = rolls.filter(({ unchecked }) => unchecked.length === 0);
  if (certain.length > 0) return { unchecked: [], fields, sameTemplates: certain.every((roll) => roll.sameTemplates) };
  return { unchecked: rolls.flatMap(({ unchecked }) => unchecked), fields, note: rolls.find(({ note }) => note)?.note };
}
