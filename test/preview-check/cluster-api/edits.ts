// The edits that every product over Cluster API has.
import type { Weighted } from "../random";
import { type Edit, type Editor, SIZES } from "./programs";

const MOST_POOLS = 3;

export const ofPool =
  (edit: Edit): Edit =>
  (editor) =>
    editor.name && edit(editor);

export const poolInput = (path: string, values: unknown[]) =>
  ofPool(({ name, set }) => set(`pools.${name}.${path}`, values));

export const clusterInput =
  (path: string, values: unknown[]): Edit =>
  ({ set }) =>
    set(`cluster.${path}`, values);

function add({ pools, separate, random, freshName }: Editor, pool: object): string {
  const name = freshName();
  pools[name] = pool;
  if (random.chance(0.2)) separate.push(name);
  return `${separate.includes(name) ? "NodePool" : "pool"} ${name} = ${JSON.stringify(pool)}`;
}

function drop({ pools, separate, name }: Editor): string {
  delete pools[name];
  if (separate.includes(name)) separate.splice(separate.indexOf(name), 1);
  return `${name} is removed`;
}

const addPool: Edit = (editor) =>
  Object.keys(editor.pools).length < MOST_POOLS ? add(editor, editor.newPool()) : undefined;

const renamePool = ofPool((editor) => `${add(editor, editor.pools[editor.name])}, and ${drop(editor)}`);

const resize = ofPool(({ pools, name, set }) => {
  delete pools[name].autoscale;
  return set(`pools.${name}.replicas`, SIZES);
});

const autoscale = ofPool(({ pools, name, set }) => {
  delete pools[name].replicas;
  return set(`pools.${name}.autoscale`, [
    { min: 1, max: 1 },
    { min: 1, max: 3 },
    { min: 2, max: 4 },
    { min: 0, max: 2, capacity: { cpu: 8, memory: "32Gi", gpu: { count: 1 } } },
  ]);
});

/** A pool that is taken over must match, so not while state is behind the server. */
export const moveBetweenResources = ofPool(({ separate, name, past }) => {
  if (past.unfinished || past.stale) return undefined;
  if (separate.includes(name)) separate.splice(separate.indexOf(name), 1);
  else separate.push(name);
  return { what: `${name} moves ${separate.includes(name) ? "to a NodePool" : "into the cluster"}`, alone: true };
});

const renameCluster: Edit = ({ cluster, separate, past, freshName }) => {
  if (past.unfinished || past.stale || separate.length > 0) return undefined;
  cluster.name = `dev-${freshName()}`;
  // The in-process engine does not keep the old cluster of a replacement that failed.
  return { what: `the cluster is renamed ${cluster.name}`, alone: true, withoutFaults: true };
};

const STRATEGIES = [
  undefined,
  { maxSurge: 2 },
  { maxSurge: 0, maxUnavailable: 1 },
  { maxSurge: "25%", maxUnavailable: "50%" },
  { maxUnavailable: "100%" },
];

export const COMMON_EDITS: Weighted<Edit> = [
  [9, addPool],
  [5, ofPool(drop)],
  [4, renamePool],
  [16, resize],
  [6, autoscale],
  [5, poolInput("failureDomain", [undefined, "az1", "az2"])],
  [7, poolInput("rollingUpdate", STRATEGIES)],
  [1, renameCluster],
  [1, clusterInput("labels", [undefined, { team: "shop" }])],
  [1, poolInput("annotations", [undefined, { note: "a" }])],
  [1, poolInput("labels", [undefined, { owner: "ml" }, { owner: "web" }])],
  [1, poolInput("nodeLabels", [undefined, { "node.cluster.x-k8s.io/team": "ml" }])],
  [1, poolInput("nodeDrainTimeout", [undefined, "10m", "90s"])],
  [0.5, poolInput("nodeVolumeDetachTimeout", [undefined, "5m"])],
  [0.5, poolInput("nodeDeletionTimeout", [undefined, "1m"])],
  [0.5, poolInput("minReadySeconds", [undefined, 0, 1])],
  [1.5, poolInput("deletePolicy", [undefined, "Oldest", "Newest"])],
  [
    1,
    poolInput("healthCheck", [
      undefined,
      { nodeStartupTimeout: "2h", unhealthyConditions: [{ type: "Ready", status: "Unknown", timeout: "5m" }] },
      { maxUnhealthy: "40%", unhealthyConditions: [{ type: "Ready", status: "False", timeout: "10m" }] },
    ]),
  ],
];

/** The fields that Cluster API has had since 1.13. */
export const NEWER_EDITS: Weighted<Edit> = [
  [1, poolInput("taints", [undefined, [{ key: "gpu", value: "true", effect: "NoSchedule" }]])],
  [
    4,
    ofPool(({ name, set }) => {
      const now = new Date(Date.now() - 1000).toISOString();
      return set(`pools.${name}.rolloutAfter`, [undefined, "2020-01-01T00:00:00Z", now, now, now]);
    }),
  ],
];
