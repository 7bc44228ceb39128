import { type TypeProblem, typeErrors } from "../support/type-errors";

const CONTEXT = `
import * as pulumi from "@pulumi/pulumi";
import * as pcd from "pulumi-pcdk";
import * as capi from "pulumi-pcdk/capi";
import * as hypershift from "pulumi-pcdk/hypershift";
import * as magnum from "pulumi-pcdk/magnum";
import * as nvke from "pulumi-pcdk/nvke";
interface QuickStart {
  class: "quick-start";
  poolClass: "worker";
  machinePoolClass: "worker";
  variables: { region: string; size?: "small" | "large"; disk?: { sizeGiB: number; tags?: string[] } };
}
const later = pulumi.output;
const byoh = { version: "1.33.2", deploymentUnit: { name: "pcd", domain: "example.com", region: "r1" } };
const base = { ...byoh, network: { networkID: "a", subnetID: "b" } };
const plain = { namespace: "default", class: "quick-start" as const, version: "1.33.2", variables: { region: "eu" } };
const hosted = { release: { image: "a" }, platform: { type: "KubeVirt" as const } };
const nvidia = { controlPlaneKubernetesVersion: "1.33.4", etcdEncrypted: true, controlPlaneConfig: { desiredCount: 1 } };
declare const pcdCluster: pcd.Cluster, preset: pcd.ByohCluster, capiCluster: capi.Cluster;
declare const process: { env: Record<string, string | undefined> };
declare const names: string[], text: string, flag: boolean;
declare const smokeTest: (cluster: pcd.Cluster | capi.Cluster) => pulumi.Resource;
`;

/** Stands before the place at which the one error must be reported. */
const HERE = "»";
/** A missing field takes three lines, each of which repeats the type of the given object. */
const LONGEST_MESSAGE = { missing: 700, other: 400 };

/** A program with a `HERE`, and what the message must say. */
type Mistake = [program: string, says: string, longest?: number];

/** For an Output of the wrong object the compiler also prints the overloads of `apply`. */
const WRONG_OUTPUT = 2400;

interface PoolPlace {
  /** `key` stands before the name of the object that has the fields. */
  program(fields: string, key: string): string;
  /** The fields that it needs beside a size. */
  needs?: string;
  /** Another layer may give what it leaves out. */
  partial?: "size" | "anything";
}

const inMap =
  (template: string): PoolPlace["program"] =>
  (fields, key) =>
    template.replace("POOLS", `{ other: null, ${key}web: { ${fields} } }`);
const alone =
  (type: string, cluster: string): PoolPlace["program"] =>
  (fields, key) =>
    `new ${type}("a", ${key}{ cluster: ${cluster}, ${fields} });`;
const layers = (type: string, input: string) => [
  `new ${type}("a", { defaults: { ${input}: POOLS }, clusters: {} });`,
  `new ${type}("a", { waves: [{ name: "a", defaults: { ${input}: POOLS } }], clusters: {} });`,
  `new ${type}("a", { clusters: { edge: { ${input}: POOLS } } });`,
];

const needs = 'class: "worker",';
const POOL_PLACES: PoolPlace[] = [
  { program: inMap('new pcd.Cluster("a", { ...base, pools: POOLS });') },
  { program: inMap('new pcd.ByohCluster("a", { ...byoh, pools: POOLS });') },
  { program: inMap('new pcd.OpenStackCluster("a", { ...base, pools: POOLS });'), partial: "size" },
  {
    program: (fields, key) => `new pcd.OpenStackCluster("a", { ...base, ${key}poolDefaults: { ${fields} } });`,
    partial: "size",
  },
  { program: alone("pcd.NodePool", "pcdCluster") },
  ...layers("pcd.Fleet", "pools").map((layer): PoolPlace => ({ program: inMap(layer), partial: "anything" })),
  ...["", "<QuickStart>"].flatMap((type): PoolPlace[] => [
    { program: alone(`capi.NodePool${type}`, "capiCluster"), needs },
    ...["pools", "machinePools"].flatMap((input): PoolPlace[] => [
      { program: inMap(`new capi.Cluster${type}("a", { ...plain, ${input}: POOLS });`), needs },
      ...layers(`capi.Fleet${type}`, input).map((layer) => ({ program: inMap(layer), partial: "anything" as const })),
    ]),
  ]),
];

const SIZES = [
  "replicas: 1",
  "replicas: later(1)",
  "autoscale: { min: 1, max: 2 }",
  "autoscale: later({ min: 1, max: 2 })",
];

function poolMistakes({ program, needs = "", partial }: PoolPlace): Mistake[] {
  const atField = (fields: string, says: string): Mistake => [program(`${needs} ${fields}`, ""), says];
  return [
    atField("replicas: 1, »autoscale: { min: 1, max: 2 }", "not both"),
    atField("autoscale: { min: 1, max: 2 }, »replicas: 1", "not both"),
    atField("autoscale: { min: 1, max: 2 }, »replicas: later(1)", "not both"),
    atField('»replicas: "two"', "number"),
    atField("»replica: 1", "'replica'"),
    atField("autoscale: { min: 1, »max: true }", "number"),
    atField("autoscale: { min: 1, max: 2, »capcity: {} }", "'capcity'"),
    ...SIZES.flatMap((size) => [
      atField(`${size}, »lables: {}`, "'lables'"),
      atField(`${size}, labels: { »team: [] }`, "string"),
      atField(`»adopt: 1, ${size}`, "boolean"),
    ]),
    ...(partial === "anything" ? [] : [atField("»autoscale: { min: 1 }", "'max' is missing")]),
    ...(partial ? [] : [[program(`${needs} labels: {}`, HERE), "'replicas' is missing"] as Mistake]),
    ...(needs ? SIZES.map((size): Mistake => [program(size, HERE), "'class' is missing"]) : []),
  ];
}

const fleetMistakes = (type: string): Mistake[] => [
  [
    `new ${type}("a", { waves: [{ name: "canary" }, { name: "rest" }], clusters: { edge: { wave: "canary" }, shop: { »wave: "rets" } } });`,
    '"rets"',
  ],
  [`new ${type}("a", { clusters: { edge: {}, shop: {} } }).clusters.»nope;`, "'nope'"],
  [
    `new ${type}("a", { waves: [{ name: "canary", gate: (all) => smokeTest(all.»nope) }], clusters: { edge: {}, shop: {} } });`,
    "'nope'",
  ],
  [
    `new ${type}("a", { waves: [{ name: "canary", gate: ({ »nope }) => smokeTest(nope) }], clusters: { edge: {}, shop: {} } });`,
    "'nope'",
  ],
  [`new ${type}("a", { waves: [{ name: "canary", »sok: "1h" }], clusters: { edge: {}, shop: {} } });`, "'sok'"],
  [`new ${type}("a", { waves: [»{ soak: "1h" }], clusters: { edge: {}, shop: {} } });`, "'name' is missing"],
  [
    `new ${type}("a", { waves: [{ name: "canary", »window: { start: "02:00" } }], clusters: { edge: {}, shop: {} } });`,
    "'duration' is missing",
  ],
  [`new ${type}("a", { defaults: { »verison: "1" }, clusters: { edge: {}, shop: {} } });`, "'verison'"],
  [`new ${type}("a", { defaults: { »name: "a" }, clusters: { edge: {}, shop: {} } });`, "'name'"],
  [`new ${type}("a", { clusters: { edge: { »verison: "1" }, shop: {} } });`, "'verison'"],
  [`new ${type}("a", { clusters: { edge: { »version: true }, shop: {} } });`, "string"],
  [
    `new ${type}("a", { clusters: { edge: { pools: { web: { taints: [»{ key: "a" }] } } }, shop: {} } });`,
    "'effect' is missing",
  ],
  [`new ${type}("a", { clusters: { edge: { pools: { »web: 3 } }, shop: {} } });`, "'number' is not assignable"],
  [`new ${type}("a", { clusters: { edge: { pools: { web: { »autoscale: 3 } } }, shop: {} } });`, "Autoscale"],
  [`new ${type}("a", { clusters: { edge: { pools: { web: { »lables: {} } } }, shop: {} } });`, "'lables'"],
  [
    `new ${type}("a", { clusters: { edge: { pools: { »web: later({ replicas: true }) } }, shop: {} } });`,
    "replicas",
    WRONG_OUTPUT,
  ],
  [`new ${type}("a", »{ defaults: {} });`, "'clusters' is missing"],
];

const nvkePool = (fields: string) => `new nvke.Cluster("a", { ...nvidia, nodePools: { ${fields} } });`;
const GPU = 'nodeNamePrefix: "a", desiredNodeCount: 1';
const NICO = 'release: "a", instanceTypeID: "b"';
const hostedPool = (fields: string) => `new hypershift.NodePool("a", { ...hosted, cluster: "a", ${fields} });`;

const MISTAKES: Mistake[] = [
  ...POOL_PLACES.flatMap(poolMistakes),
  ...["pcd.Fleet", "capi.Fleet", 'capi.Fleet<QuickStart, "edge" | "shop", "canary" | "rest">'].flatMap(fleetMistakes),

  ['new pcd.NodePool("a", { »cluster: capiCluster, replicas: 1 });', "ClusterReference"],
  ['new capi.NodePool("a", { »cluster: pcdCluster, class: "a", replicas: 1 });', "ClusterReference"],
  ['new capi.NodePool("a", { »cluster: preset, class: "a", replicas: 1 });', "ClusterReference"],
  ["pcd.getKubeconfig(»capiCluster);", "ClusterReference"],
  ['new pcd.NodePool("a", »{ replicas: 1 });', "'cluster' is missing"],

  ['new pcd.Cluster("a", »{ version: "1" });', "'deploymentUnit' is missing"],
  ['new pcd.Cluster("a", { ...byoh, »network: { networkID: "a" } });', "'subnetID' is missing"],
  ['new pcd.Cluster("a", { ...byoh, »network: {} });', "subnetID"],
  ['new pcd.Cluster("a", { ...base, pools: { »web: {} } });', "replicas"],
  ['new pcd.Cluster("a", { ...base, »version: null });', "string"],
  ['new pcd.Cluster("a", { ...base, »enableSSH: "yes" });', "boolean"],
  ['new pcd.Cluster("a", { ...base, pools: { web: { »replicas: later(true) } } });', "number"],
  ['new pcd.Cluster("a", { ...base, pools: { web: { replicas: 1, »deletePolicy: "Latest" } } });', "Newest"],
  [
    'new pcd.Cluster("a", { ...base, pools: { web: { replicas: 1, taints: [{ key: "a", »effect: "No" }] } } });',
    "NoSchedule",
  ],
  // This pool could itself be an Output, which has one for `autoscale` too. So the compiler goes one level further.
  [
    'new pcd.Cluster("a", { ...base, pools: { web: { replicas: later(1), autoscale: { »min: 1, max: 2 } } } });',
    "not both",
  ],
  [
    'new pcd.Cluster("a", { ...base, pools: { web: { replicas: later(1), »autoscale: later({ min: 1, max: 2 }) } } });',
    "not both",
    WRONG_OUTPUT,
  ],
  ['new pcd.Cluster("a", { ...base, »pools: [{ replicas: 1 }] });', "Record"],
  ['new pcd.Cluster("a", { ...base, pools: { »web: 3 } });', "replicas"],
  ['new pcd.OpenStackCluster("a", »byoh);', "'network' is missing"],
  ['new pcd.OpenStackCluster("a", { ...base, pools: { web: { spread: ["a"], »failureDomain: "b" } } });', "not both"],
  ['new pcd.ByohCluster("a", { ...byoh, »workerNode: { flavor: "a" } });', "BYOH"],
  ['new pcd.ByohCluster("a", { ...byoh, pools: { web: { replicas: 1, »workerNode: { flavor: "a" } } } });', "BYOH"],

  ['new capi.Cluster("a", { ...plain, pools: { »web: {} } });', "class"],
  ['new capi.Cluster("a", { ...plain, controlPlane: { »replica: 3 } });', "'replica'"],
  ['new capi.Cluster("a", { ...plain, controlPlane: { »replicas: "three" } });', "number"],
  [
    'new capi.Cluster("a", { ...plain, controlPlane: { replicas: 3, taints: [»{ key: "a" }] } });',
    "'effect' is missing",
  ],
  [
    'new capi.Cluster<QuickStart>("a", »{ namespace: "a", class: "quick-start", version: "1" });',
    "'variables' is missing",
  ],
  ['new capi.Cluster<QuickStart>("a", { ...plain, »variables: { size: "small" } });', "'region' is missing"],
  ['new capi.Cluster<QuickStart>("a", { ...plain, variables: { region: "a", disk: { »sizeGiB: "9" } } });', "number"],
  ['new capi.Cluster<QuickStart>("a", { ...plain, controlPlane: { variables: { »size: "huge" } } });', "large"],
  ['new capi.Cluster<QuickStart>("a", { ...plain, pools: { web: { replicas: 1, »class: "wroker" } } });', '"worker"'],
  ['new capi.Fleet<QuickStart>("a", { clusters: { edge: { variables: { »size: "huge" } } } });', "large"],

  [
    `new capi.Cluster<QuickStart & { machinePoolClass: never }>("a", { ...plain, machinePools: { web: { replicas: 1, »class: "worker" } } });`,
    "'string' is not assignable",
  ],

  ['new magnum.Cluster("a", »{ nodeCount: 1 });', "'clusterTemplate' is missing"],
  [
    'new magnum.Cluster("a", { clusterTemplate: "a", nodeGroups: { web: { nodeCount: 1, »flavorID: "a" } } });',
    "'flavorID'",
  ],
  [
    'new magnum.Cluster("a", { clusterTemplate: "a", nodeGroups: { web: { flavorId: "a", »nodeCount: "two" } } });',
    "number",
  ],

  [hostedPool("replicas: 1, »autoScaling: { min: 1, max: 2 }"), "not both"],
  [hostedPool("»autoScaling: { min: 1 }"), "'max' is missing"],
  [hostedPool('»replicas: "two"'), "number"],
  [hostedPool('autoScaling: { min: 1, max: 2 }, »arch: "x86"'), "amd64"],
  [hostedPool('replicas: 1, taints: [{ key: "a", effect: "NoSchedule", »vaule: "b" }]'), "'vaule'"],
  [hostedPool('replicas: 1, platform: { type: "AWS", »aws: { subnet: {} } }'), "'instanceType' is missing"],
  ['new hypershift.NodePool("a", »{ cluster: "a", platform: hosted.platform, replicas: 1 });', "'release' is missing"],
  ['new hypershift.HostedCluster("a", »hosted);', "'pullSecret' is missing"],

  [nvkePool("»gpu: { desiredNodeCount: 1 }"), "'nodeNamePrefix' is missing"],
  [nvkePool(`»gpu: { desiredNodeCount: 1, nico: { ${NICO} } }`), "'nodeNamePrefix' is missing"],
  [nvkePool(`gpu: { ${GPU}, nico: { instanceTypeID: "b", subnetIDs: [], »release: true } }`), "string"],
  [nvkePool(`gpu: { ${GPU}, nico: { »release: true, instanceTypeID: "b" } }`), "string"],
  [nvkePool(`gpu: { ${GPU}, launchLayer: { instanceType: "a", »vmProfil: "b" } }`), "'vmProfil'"],
  [nvkePool(`gpu: { ${GPU}, »maxSurg: 1 }`), "'maxSurg'"],
  [nvkePool(`gpu: { ${GPU}, nico: { ${NICO} }, »maxSurge: true }`), "number"],
  [nvkePool(`gpu: { ${GPU}, »nico: { release: "a", subnetIDs: [] } }`), "'instanceTypeID' is missing"],
  [nvkePool(`gpu: { ${GPU}, nico: { ${NICO} }, »launchLayer: { instanceType: "a" } }`), "not both"],
  [nvkePool(`gpu: { ${GPU}, nico: { ${NICO}, subnetIDs: ["a"], »vpcPrefixIDs: ["b"] } }`), "not both"],
  [nvkePool(`gpu: { ${GPU}, launchLayer: { instanceType: "a", vmProfile: "b", »hostOSProfile: "c" } }`), "not both"],
  ['new nvke.Cluster("a", { ...nvidia, launchLayer: { siteID: "a", vpcID: "b", »orgID: "c" } });', "not both"],
  ['new nvke.Cluster("a", { ...nvidia, »controlPlaneConfig: { maxSurge: 1 } });', "'desiredCount' is missing"],
];

const validPools = ({ program, needs = "" }: PoolPlace): string[] =>
  [
    ...SIZES,
    'replicas: "3", autoscale: null, labels: null, adopt: null',
    "replicas: undefined, autoscale: { min: later(1), max: Promise.resolve(2), capacity: null }",
    "replicas: 1, labels: { a: null, b: later(text) }, annotations: later(flag ? { a: text } : undefined)",
    "...(flag ? { replicas: 1 } : { autoscale: { min: 1, max: 2 } })",
  ].map((fields) => program(`${needs} ${fields}`, ""));

const validFleets = (module: string, type = ""): string[] => {
  const Fleet = `${module}.Fleet${type}`;
  const waves = 'waves: [{ name: "canary" }, { name: "rest" }]';
  return [
    `const { edge } = new ${Fleet}("a", { ${waves}, clusters: { edge: { wave: "canary" }, shop: { wave: text } } }).clusters; smokeTest(edge);`,
    `new ${Fleet}("a", { ${waves}, clusters: { edge: { wave: flag ? "canary" : "rest" }, shop: { wave: "rest" } } });`,
    `new ${Fleet}("a", { waves: names.map((name) => ({ name })), clusters: { edge: { wave: "canary" } } });`,
    `new ${Fleet}("a", { waves: [{ name: "canary" }, ...names.map((name) => ({ name }))], clusters: { edge: { wave: "eu" } } });`,
    `new ${Fleet}("a", { waves: [{ name: "canary" }, ...(flag ? [{ name: "eu" }] : [])], clusters: { edge: { wave: "eu" } } });`,
    `new ${Fleet}("a", { ${waves}, clusters: Object.fromEntries(names.map((name) => [name, { wave: name }])) }).clusters[text];`,
    `new ${Fleet}("a", { ${waves}, clusters: Object.fromEntries(names.map((name, at) => [name, { wave: at ? "rest" : "canary" }])) }).clusters.any;`,
    `new ${Fleet}("a", { ${waves}, clusters: { edge: { wave: "canary" }, ...Object.fromEntries(names.map((name) => [name, { wave: "rest" }])) } }).clusters.edge;`,
    `new ${Fleet}("a", { ${waves}, clusters: { edge: { wave: "canary" }, [text]: { wave: "rest" } } }).clusters[text];`,
    `new ${Fleet}("a", { ${waves}, clusters: { edge: { wave: "canary" }, ...(flag && { shop: { wave: "rest" } }) } }).clusters.shop;`,
    `const clusters: Record<string, { wave: string }> = {}; new ${Fleet}("a", { ${waves}, clusters }).clusters[text];`,
    `const clusters = { edge: { wave: "canary" } }; new ${Fleet}("a", { ${waves}, clusters }).clusters.edge;`,
    `const args: ${module}.FleetArgs${type} = { ${waves}, clusters: {} }; args.clusters[text] = { wave: text };
     Object.values(args.clusters).map(({ wave }) => wave); new ${Fleet}("a", args).clusters[text];`,
    `const clusters: ${module}.FleetArgs${type}["clusters"] = {}; const waves: ${module}.FleetArgs${type}["waves"] = [];
     waves.push({ name: text }); new ${Fleet}("a", { waves, clusters }).clusters[text]; new ${Fleet}("a", { ${waves}, clusters });`,
    `const fleet: ${module}.Fleet = new ${Fleet}("a", { ${waves}, clusters: { edge: { wave: "rest" } } }); fleet.clusters[text];`,
    `Object.values(new ${Fleet}("a", { clusters: { edge: {} } }).clusters).map(({ endpoint }) => endpoint);`,
    `const gate = (all: Record<string, ${module}.Cluster>) => smokeTest(all[text]);
     new ${Fleet}("a", { waves: [{ name: "a", gate }, { name: "b", gate: ({ edge }) => smokeTest(edge) }], clusters: { edge: { wave: "a" } } });`,
    `new ${Fleet}("a", { waves: [{ name: "a", gate: ({ edge }) => smokeTest(edge) }], clusters: { edge: { wave: "a", addons: ({ name }) => [] } } });`,
    `const pools = { a: { autoscale: { min: 1, max: 2 } }, b: { replicas: 1 }, c: null }; new ${Fleet}("a", { clusters: { edge: { pools } } });`,
    `const config = new pulumi.Config(); new ${Fleet}("a", { waves: config.getObject("waves"), defaults: config.getObject("defaults"),
       clusters: { edge: { wave: "eu", pools: config.requireObject("pools") } } }).clusters.edge;`,
    `new ${Fleet}("a", { ${waves}, clusters: { edge: new pulumi.Config().requireObject("edge") } }).clusters.edge;`,
    `new ${Fleet}("a", new pulumi.Config().requireObject("fleet")).clusters.edge;`,
    `new ${Fleet}("a", { waves: names.map((name) => ({ name, defaults: { waitFor: "none" }, gate: (all) => smokeTest(all.edge) })), clusters: { edge: { wave: "a" } } });`,
    `new ${Fleet}("a", { ${waves}, clusters: names.reduce((all, name) => ({ ...all, [name]: { wave: "rest" } }), {}) }).clusters[text];`,
    `new ${Fleet}("a", { waves: [new pulumi.Config().requireObject("wave")], clusters: { edge: { wave: "eu" } } });`,
    `new ${Fleet}("a", { waves: [{ name: new pulumi.Config().require("wave") }], clusters: { edge: { wave: "eu" } } });`,
    `class Mine extends ${Fleet} {} new Mine("a", { ${waves}, clusters: { edge: { wave: "rest" } } }).clusters.edge;`,
    `const table = [{ name: "edge", wave: "canary" as const }];
     new ${Fleet}("a", { ${waves}, clusters: Object.fromEntries(table.map(({ name, wave }) => [name, { wave, pools: { a: { replicas: 1 } } }])) });`,
    `new ${Fleet}("a", { ${waves}, clusters: new pulumi.Config().requireObject("clusters") }); new ${Fleet}("a", JSON.parse(text)).clusters.any;`,
    `new ${Fleet}("a", { ${waves}, clusters: flag ? { edge: { wave: "rest" } } : { edge: { wave: "canary" }, shop: { wave: "rest" } } }).clusters.edge;`,
    `new ${Fleet}("a", { ${waves}, clusters: { edge: { wave: process.env.WAVE }, shop: { wave: new pulumi.Config().get("wave") ?? "rest" } } });`,
    `declare const pools: Record<string, { replicas?: number; autoscale?: { min: number; max: number } }>;
     new ${Fleet}("a", { defaults: { pools }, clusters: { edge: { pools: { web: { replicas: pools.a.replicas, autoscale: pools.a.autoscale } } } } });`,
    `new ${Fleet}("a", { clusters: { edge: { pools: later({ a: { replicas: 1 }, b: null }) },
       shop: { pools: { a: later({ autoscale: { max: 2 } }), b: { autoscale: { capacity: { gpu: { type: "a" } } } } } } } });`,
    `new ${Fleet}("a", { defaults: null, waves: null, freezes: null, maxWait: null, clusters: { edge: { wave: null, options: null, version: null, pools: null } } });`,
    `new ${Fleet}("a", { waves: [{ name: "a", soak: null, gate: null, defaults: null, maxParallel: "2", allowUnverified: "true",
       window: { start: "02:00", duration: "3h", days: null } }], clusters: {} });`,
  ];
};

const VALID: string[] = [
  ...POOL_PLACES.flatMap(validPools),
  ...validFleets("pcd"),
  ...validFleets("capi"),
  ...validFleets("capi", "<QuickStart>"),
  `new pcd.Cluster("a", { ...base, name: null, connection: null, addons: null, pools: null, timeouts: { create: null }, enableSSH: "true",
     workerNode: { flavor: null, other: 1 }, variables: { a: null, b: [later(1)] }, apiServerFlags: [later(text)] });`,
  `new pcd.Cluster("a", { ...base, pools: { a: flag ? { replicas: 1 } : undefined, b: later(flag ? { replicas: 1 } : null),
     c: Promise.resolve({ autoscale: { min: 1, max: 2 } }), d: later(flag).apply((big) => big ? { autoscale: { min: 1, max: 2 } } : { replicas: 1 }),
     e: new pulumi.StackReference("a").requireOutput("pool"), f: pulumi.secret({ replicas: 1, labels: { a: later(text) } }) } });`,
  'new pcd.Cluster("a", { ...base, pools: later({ a: { replicas: 1 }, b: { autoscale: { min: 1, max: 2 } } }) });',
  'new pcd.Cluster("a", { ...base, pools: Object.fromEntries(names.map((name) => [name, { replicas: 1 }])) });',
  'declare const args: pcd.ClusterArgs; new pcd.Cluster("a", { ...base, pools: later(args).pools, network: later(args.network) });',
  `interface Mine extends pcd.ClusterArgs { team: string } declare const mine: Mine; new pcd.Cluster("a", mine);
   const rest: Omit<pcd.ClusterArgs, "version"> = base; new pcd.Cluster("a", { ...rest, version: text });
   const pools: pcd.ClusterArgs["pools"] = { a: { replicas: 1 } }; new pcd.Cluster("a", { ...base, pools });
   new pcd.OpenStackCluster("a", { ...base, pools }); new pcd.Fleet("a", { defaults: mine, clusters: { edge: { pools }, shop: mine } });`,
  `declare const pools: Record<string, { replicas: number; spread?: string[]; failureDomain?: string }>;
   new pcd.OpenStackCluster("a", { ...base, pools }); new pcd.OpenStackCluster("a", { ...base, poolDefaults: null, pools: { a: {}, b: { spread: [later(text)] } } });`,
  'new pcd.ByohCluster("a", { ...byoh, workerNode: null, pools: { a: { replicas: 1, network: undefined } } });',
  `declare const args: pcd.NodePoolArgs; new pcd.NodePool("a", args); new pcd.NodePool("a", { ...args, cluster: preset });
   new pcd.NodePool("a", { cluster: pcdCluster.id, replicas: 1 }); pcd.getKubeconfig(preset);`,
  `const cluster = new capi.Cluster<QuickStart>("a", { ...plain, controlPlane: { replicas: null, variables: null },
     variables: { region: later(text), size: null, disk: { sizeGiB: later(1), tags: [later(text)] } } });
   new capi.NodePool("a", { cluster, class: text, replicas: 1 });`,
  `declare const args: capi.ClusterArgs<QuickStart>; new capi.Cluster<QuickStart>("a", args); new capi.Cluster("a", args);
   new capi.Fleet<QuickStart>("a", { defaults: args, clusters: { edge: { variables: { disk: { sizeGiB: null } } } } });`,
  `const config = new pulumi.Config(); new capi.Cluster("a", config.requireObject("a")); new capi.NodePool("a", config.requireObject("a"));
   new capi.Cluster("a", { ...plain, pools: config.requireObject("a"), variables: config.getObject("a"), controlPlane: config.getObject("a") });
   new capi.Cluster("a", { ...plain, class: config.require("a"), pools: { a: config.requireObject("a") } });
   new pcd.Cluster("a", { ...base, pools: { a: config.requireObject("a") }, network: config.requireSecretObject("a") });`,
  `function make<C extends capi.ClassTypes>(args: capi.ClusterArgs<C>, fleet: capi.FleetArgs<C>, pool: capi.NodePoolArgs<C>) {
     return [new capi.Cluster<C>("a", args), new capi.Fleet<C>("a", fleet), new capi.NodePool<C>("a", pool)];
   }`,
  `new magnum.Cluster("a", { clusterTemplate: later(text), keypair: null, nodeCount: "2", mergeLabels: "false",
     labels: { a: 1, b: later(true), c: null }, nodeGroups: { a: null, b: {}, c: later({ nodeCount: 1 }) } });`,
  'new hypershift.HostedCluster("a", { ...hosted, pullSecret: later({ name: text }), sshKey: null, fips: "true", olmCatalogPlacement: "guest" });',
  hostedPool('replicas: "1", autoScaling: null, taints: null, management: { autoRepair: later(true), other: 1 }'),
  nvkePool(
    `a: null, b: later({ ${GPU}, nico: { ${NICO}, subnetIDs: [text] } }), c: { ${GPU}, nico: null, launchLayer: later({ instanceType: text }) }`,
  ),
  nvkePool(
    `a: later(flag).apply((is) => is ? { ${GPU}, nico: { ${NICO} } } : { ${GPU}, launchLayer: { instanceType: text } })`,
  ),
  'interface Mine extends nvke.ClusterArgs { team: string } declare const mine: Mine; new nvke.Cluster("a", mine);',
];

const PROGRAMS = [...MISTAKES.map(([program]) => program), ...VALID];
let errors: Record<string, TypeProblem[]>;

beforeAll(() => {
  errors = typeErrors(
    Object.fromEntries(PROGRAMS.map((program, index) => [`${index}.ts`, CONTEXT + program.replace(HERE, "")])),
  );
});

/** Each error, with the program marked at its place. */
const errorsOf = (program: string) =>
  errors[`${PROGRAMS.indexOf(program)}.ts`]!.map(({ start = 0, message }) => {
    const [text, at] = [program.replace(HERE, ""), start - CONTEXT.length];
    return { place: text.slice(0, at) + HERE + text.slice(at), message };
  });

test("each mistake is one short error, at its place", () => {
  const isPointed = ([program, says, limit]: Mistake) => {
    const [first, ...others] = errorsOf(program);
    if (first?.place !== program || others.length > 0) return false;
    const longest = limit ?? LONGEST_MESSAGE[says.endsWith("is missing") ? "missing" : "other"];
    return first.message.includes(says) && first.message.length <= longest;
  };
  const missed = MISTAKES.filter((mistake) => !isPointed(mistake));
  expect(missed.map(([program, says]) => ({ program, says, errors: errorsOf(program) }))).toEqual([]);
});

test("what the docs allow compiles, also when it is built at run time", () => {
  expect(VALID.flatMap(errorsOf)).toEqual([]);
});
