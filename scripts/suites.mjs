// Each suite is one jest run, so only its own servers are alive. docs/contributing/testing.md says what each proves.
// `tests` are under test/: folders, or test files without their ending. `tools` are rows of tools/index.mjs.

const ON_RIG = ["scenarios", "rig", "preview-check/pcd"];
const RIG_1_14 = ["kube", "cluster-api-1.14", "kubeadm-control-plane-1.14", "kubeadm-bootstrap-1.14"];

/** What `.ci/run` runs, in this order. The first is what `npm test` runs. */
export const PHASES = {
  simulator: {
    tests: ["unit", "contract", "scenarios", "traces", "preview-check/(oracle|pcd|broken-plan)", "e2e/lifecycle"],
    tools: [],
  },
  cli: {
    tests: ["e2e/!(lifecycle)", "safety-check"],
    tools: ["old-pulumi", "oldest-sdk", "newest-sdk", "node-24", "actionlint", "kubernetes-sdk"],
  },
  "cluster-api-1.10": {
    tests: [...ON_RIG, "contract", "pcd/(lifecycle|fleet-review)", "capi/(control-plane|machine-pools)"],
    tools: ["kube", "cluster-api-1.10"],
    rig: { release: "1.10" },
    workers: 6,
  },
  "cluster-api-1.14": {
    tests: [...ON_RIG, "contract/(pools|versions)", "pcd/released-state", "capi", "preview-check/(capi|kubeadm)"],
    tools: RIG_1_14,
    rig: { release: "1.14", served: ["v1beta2"] },
    workers: 6,
  },
  classes: { tests: ["go-template", "classes"], tools: ["kube", "cluster-api-1.14", "go-template"] },
  "v1beta2-only": { tests: ["v1beta2-only"], tools: RIG_1_14 },
  workloads: { tests: ["workloads"], tools: RIG_1_14, rig: { release: "1.14" } },
  hypershift: { tests: ["hypershift"], tools: ["kube"] },
  magnum: { tests: ["magnum", "openstack/(keystone-logins|openstacksdk)"], tools: ["openstack"] },
};

/** These run only when they are named, each for its `reason`. */
const NAMED = {
  openstack: {
    tests: ["openstack/(preflight|unified-limits|keystone-logins)"],
    tools: ["openstack"],
    reason: "it starts six OpenStack services",
  },
  "magnum-helm": {
    tests: ["magnum/(commands|drivers|preview|upgrades|waits)"],
    tools: ["openstack", "magnum-helm"],
    reason: "it starts six OpenStack services and a second Magnum",
  },
  "pulumi-kubernetes": {
    tests: ["pcd/(pulumi-kubernetes|addons-example)"],
    tools: ["kube", "cluster-api-1.10", "pulumi-kubernetes"],
    rig: { release: "1.10" },
    reason: "its plugin takes a quarter of an hour to build where it cannot be downloaded",
  },
  installs: { tests: ["e2e/installs"], tools: [], reason: "it installs from the npm registry and builds from git" },
  "many-drains": {
    tests: ["workloads/generated"],
    tools: RIG_1_14,
    rig: { release: "1.14" },
    reason: "Cluster API looks at a drain only every 20 seconds, and this has hundreds",
  },
  "long-seeds": {
    tests: [
      "preview-check/pcd",
      "(hypershift|magnum)/preview",
      "unit/(nvke-preview|plan-properties|behaviour)",
      "scenarios/(faults|rollouts)",
      "safety-check",
    ],
    tools: ["kube"],
    reason: "it repeats the seeded tests with many more steps",
  },
};

export const SUITES = { ...PHASES, ...NAMED };
