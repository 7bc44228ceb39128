import { checkChange, novaFault, type CheckMode } from "../../src/openstack/preflight/check";
import type { ClusterChange, PoolChange, Template } from "../../src/openstack/preflight/demand";
import { MANAGED_SECURITY_GROUPS } from "../../src/openstack/preflight/infrastructure";
import { openProject } from "../support/openstack-project";

const network = { networkID: "3f0c8e0a-6f0b-4c59-9d53-0a6f3c1b7e21", subnetID: "b1d7a4c2-58e3-4f6a-8c1d-92e5f7a03b64" };
const template: Template = { flavor: "m1.large", image: "ub22-k8s-133", rootVolume: "none", ...network };

const pool = (fields: Partial<PoolChange> = {}, more: Template = {}): PoolChange => ({
  pool: "web",
  existing: 0,
  desired: 1,
  replaced: 0,
  surge: 1,
  maxUnavailable: 0,
  template: { ...template, ...more },
  ...fields,
});
const roll = (count: number, surge = 1, fields: Partial<PoolChange> = {}) =>
  pool({ existing: count, desired: count, replaced: count, surge, ...fields });

const cleanups: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(cleanups.splice(0).map((close) => close())));

async function open(...args: Parameters<typeof openProject>) {
  const opened = await openProject(...args);
  cleanups.push(opened.close);
  let keys = 0;
  const report = async (pools: PoolChange[], more: Partial<ClusterChange> = {}, mode: CheckMode = "preview") => {
    const properties = { flavor: "flavor", image: "imageName" };
    const change = { key: `${keys++}`, version: "1.33.2", stages: [pools], properties, stops: true, ...more };
    return (await checkChange(opened.session, opened.login, change, mode))!;
  };
  const check = async (...given: Parameters<typeof report>) =>
    (await report(...given)).findings.map(({ level, message }) => `${level}: ${message}`);
  return { ...opened, report, check };
}

describe("names", () => {
  const contents = {
    flavors: [
      { name: "m1.large", cores: 4, ramMiB: 8192, diskGiB: 80 },
      { name: "tiny", cores: 1, ramMiB: 512, diskGiB: 80 },
      { name: "thin", cores: 1, ramMiB: 8192, diskGiB: 10 },
      { name: "diskless", cores: 1, ramMiB: 8192, diskGiB: 0 },
    ],
    images: [
      { name: "ub22-k8s-133", minRamMiB: 2048, minDiskGiB: 20, k8sVersion: "v1.33" },
      { name: "ub22-k8s-134", k8sVersion: "1.34.1" },
      { name: "twin" },
      { name: "twin" },
    ],
    networks: [network, { networkID: "net-b", subnetID: "subnet-b" }],
  };

  test.each<[Template, string | undefined]>([
    [{}, undefined],
    [{ flavor: undefined, image: undefined, rootVolume: undefined, networkID: undefined }, undefined],
    [{ flavor: "diskless", rootVolume: { sizeGiB: 20 }, zone: "az2" }, undefined],
    [{ flavor: "m1.lrage" }, 'error: flavor "m1.lrage" is not a flavor of this project. Did you mean "m1.large"?'],
    [{ flavor: "flavor-2" }, 'error: flavor "flavor-2" is not a flavor of this project. That is an id: use the name'],
    [{ flavor: "diskless" }, 'error: flavor "diskless" has no disk'],
    [{ flavor: "tiny" }, 'error: imageName "ub22-k8s-133" needs 2048 MiB of RAM, and the flavor "tiny" has 512.'],
    [{ flavor: "thin" }, 'error: imageName "ub22-k8s-133" needs 20 GiB of disk, and the flavor "thin" has 10.'],
    [{ rootVolume: { sizeGiB: 19 } }, 'error: imageName "ub22-k8s-133" needs 20 GiB of disk, and rootVolume.sizeGiB'],
    [{ rootVolume: { sizeGiB: 20, type: "sdd" } }, 'error: rootVolume.type "sdd" is not a volume type.'],
    [
      { image: "noble\n" },
      'error: imageName "noble\\n" is not an image of this project. The nearest are "twin", "ub22',
    ],
    [{ image: "twin" }, 'error: imageName "twin" is the name of 2 images, image-3 (active) and image-4 (active).'],
    [{ image: "ub22-k8s-134" }, 'warning: imageName "ub22-k8s-134" has k8s_version "1.34.1"'],
    [{ zone: "az4" }, 'error: failureDomain "az4" is not an availability zone. Did you mean "az1", "az2" or "az3"?'],
    [
      { networkID: "net-bb" },
      'error: network.networkID "net-bb" is not a network that this project sees. Did you mean',
    ],
    [{ subnetID: "subnet-b" }, 'error: network.subnetID "subnet-b" belongs to the network net-b, not to'],
  ])("%j", async (fields, expected) => {
    const { check } = await open(contents);
    const findings = await check([pool({}, fields)]);
    expect(findings).toEqual(expected ? [expect.stringContaining(expected.replace(": ", ': pool "web": '))] : []);
  });

  test("pools with one mistake share a line, and a pool that only shrinks is not held to its names", async () => {
    const { check } = await open();
    const pools = [{ pool: "a" }, { pool: "b" }, { pool: "c", existing: 2 }].map((each) => pool(each, { zone: "x" }));
    expect(await check(pools)).toEqual([expect.stringMatching(/^error: pools "a" and "b": failureDomain "x"/)]);
  });

  test("a flavor on a later page is found, and the link's host is not followed", async () => {
    const flavor = (name: string) => ({ id: name, name, vcpus: 1, ram: 1, disk: 1 });
    const flavors_links = [{ rel: "next", href: "https://behind-proxy.invalid/flavors/detail?marker=first" }];
    const { check } = await open({}, ({ pathname, searchParams }) => {
      if (!pathname.endsWith("/flavors/detail")) return undefined;
      return [
        200,
        searchParams.has("marker") ? { flavors: [flavor("m1.large")] } : { flavors: [flavor("a")], flavors_links },
      ];
    });
    expect(await check([pool()])).toEqual([]);
  });

  test.each([
    ["queued", "error"],
    ["saving", "warning"],
  ])("an image that is %s is an %s", async (status, level) => {
    const { check } = await open({}, ({ pathname }) =>
      pathname.endsWith("/images") ? [200, { images: [{ id: "1", status }] }] : undefined,
    );
    expect(await check([pool()])).toEqual([expect.stringMatching(`^${level}: .* is ${status}`)]);
  });
});

describe("allowed address pairs", () => {
  const cidrs = (count: number) => Array.from({ length: count }, (_, index) => `192.0.2.${index}/32`);
  const foreign = { shared: true, project_id: "another" };

  test.each<[Template["addressPairs"], object, string | undefined]>([
    [cidrs(10), {}, undefined],
    [[undefined, undefined], {}, undefined],
    [[], { ...foreign, port_security_enabled: false }, undefined],
    [cidrs(11), {}, "has 11 entries"],
    [[...cidrs(2), ...cidrs(1)], {}, 'has "192.0.2.0/32" twice'],
    [cidrs(1), foreign, "is another project's"],
    [cidrs(1), { port_security_enabled: false }, "has no port security"],
  ])("%j on a network with %j", async (addressPairs, fields, fault) => {
    const { check } = await open({}, ({ pathname }) =>
      pathname.endsWith("/networks") ? [200, { networks: [{ id: network.networkID, ...fields }] }] : undefined,
    );
    const expected = (level: string) =>
      fault ? [expect.stringMatching(`^${level}: pool "web": allowedAddressPairs .*${fault}`)] : [];
    expect(await check([pool({}, { addressPairs })])).toEqual(expected("error"));
    const rolling = { existing: 1, replaced: 1, oldTemplate: template };
    expect(await check([pool(rolling, { addressPairs })])).toEqual(expected("error"));
    // The machines that exist have them too, so this cloud may not have Neutron's defaults.
    expect(await check([pool({ existing: 1, desired: 2 }, { addressPairs })])).toEqual(expected("warning"));
  });
});

describe("quota", () => {
  test("a surge that does not fit names the figures, and the largest surge that does", async () => {
    const { check, project } = await open({ quota: { cores: 200 } });
    project.used.cores = 168;
    expect(await check([roll(20, 12)])).toEqual([
      'error: pool "web" needs 48 cores at its peak, and 32 of 200 are free. Lower maxSurge to 8, or raise the quota.',
    ]);
    expect(await check([roll(20, 8)])).toEqual([]);
  });

  test("a full project can still roll without a surge, but not once its limit is below its use", async () => {
    const full = await open({ quota: { instances: 3 } });
    full.project.used.instances = 3;
    expect(await full.check([roll(3)])).toEqual([expect.stringContaining("Set maxSurge to 0 and maxUnavailable to 1")]);
    expect(await full.check([roll(3, 0, { maxUnavailable: 1 })])).toEqual([]);

    const over = await open({ quota: { instances: 2 } });
    over.project.used.instances = 3;
    expect(await over.check([roll(3, 0, { maxUnavailable: 1 })])).toEqual([
      expect.stringMatching(/^error: .* 3 of 2 are in use/),
    ]);
    expect(await over.check([pool({ existing: 3, desired: 2 })])).toEqual([]);
  });

  test("too few ports or addresses only slow a roll down, but stop a pool from growing", async () => {
    const { check } = await open({ quota: { ports: 1 }, networks: [{ ...network, addresses: 1 }] });
    const levels = async (change: PoolChange) => (await check([change], {}, "alone")).map((line) => line.split(":")[0]);
    expect(await levels(roll(3, 2))).toEqual(["warning", "warning"]);
    expect(await levels(pool({ desired: 2 }))).toEqual(["error", "error"]);
  });

  test("volumes and gigabytes count", async () => {
    const { check } = await open({ quota: { volumes: 1, gigabytes: 59 } });
    expect(await check([pool({ desired: 2 }, { rootVolume: { sizeGiB: 30 } })])).toEqual([
      expect.stringContaining("needs 2 volumes at its peak, and 1 of 1 is free"),
      expect.stringContaining("needs 60 GiB of volumes at its peak, and 59 of 59 are free"),
    ]);
  });

  test("when the old flavor has been deleted, only the surge is certain", async () => {
    const { report } = await open({ quota: { cores: 4 } });
    const { findings, totals } = await report([roll(3, 1, { oldTemplate: { ...template, flavor: "gone" } })]);
    expect(findings).toEqual([{ level: "warning", message: expect.stringContaining("may need 12 cores") }]);
    expect(totals).toEqual({});
  });

  test("an autoscaler's maximum past the quota is a warning", async () => {
    const { check } = await open({ quota: { cores: 12 } });
    expect(await check([pool({ autoscaleMax: 3 })], {}, "alone")).toEqual([]);
    expect(await check([pool({ autoscaleMax: 4 })], {}, "alone")).toEqual([
      'warning: pool "web": autoscale.max would take 12 cores more (8 will be free). Lower it, or raise the quota.',
    ]);
  });

  test("the totals are what the change leaves behind", async () => {
    const { report } = await open();
    const oldTemplate = { ...template, flavor: "m1.small", rootVolume: { sizeGiB: 100 } };
    expect((await report([roll(2, 2, { oldTemplate })])).totals).toEqual({ cores: 6, ramMiB: 12_288, diskGiB: -40 });
  });
});

/** Nova's `/limits` for a project with one server. A limit that is not given is 0, as an unregistered one is. */
const novaLimits = (absolute: object): [number, unknown] => {
  const limits = { maxTotalInstances: 0, maxTotalCores: 0, maxTotalRAMSize: 0, maxTotalKeypairs: 0, maxServerMeta: 0 };
  const used = { totalInstancesUsed: 1, totalCoresUsed: 4, totalRAMUsed: 8192 };
  return [200, { limits: { absolute: { ...limits, ...used, ...absolute } } }];
};

describe("a limit of 0 in Nova", () => {
  const limit = (resource_name: string, region_id: string | null = "r1") => ({ resource_name, region_id });
  const [servers, ten] = [limit("servers"), { maxTotalInstances: 10 }];
  const doubt = (limits: string) => `^warning: Nova shows a limit of 0 for ${limits}, which it may not enforce`;
  const noCores = "^error: .* needs 4 cores at its peak, and 4 of 0 are in use";
  const classic = { ...ten, maxTotalRAMSize: -1, maxServerMeta: 128 };

  test.each<[string, object, object[] | 403, string[]]>([
    ["is no limit if it is not registered, and is in use", ten, [servers], []],
    [
      "is doubtful if none is in use",
      { ...ten, totalCoresUsed: 0, totalRAMUsed: 0 },
      [servers],
      [doubt("cores and RAM")],
    ],
    ["is doubtful for instances, which Nova requires by default", {}, [], [doubt("instances")]],
    ["holds if it is registered", ten, [servers, limit("class:VCPU")], [noCores]],
    ["is no limit if only another region has it", ten, [servers, limit("class:VCPU", "r2")], []],
    ["is doubtful if it is registered for no region", ten, [servers, limit("class:VCPU", null)], [doubt("cores")]],
    ["holds with classic quota", classic, [], [noCores]],
    ["holds with classic quota while limits are being registered", classic, [servers], [noCores]],
    ["is doubtful if Keystone refuses", classic, 403, [doubt("cores"), "^unchecked: .* registered limits .Keystone"]],
  ])("%s", async (_name, absolute, registered_limits, expected) => {
    const { check } = await open({}, ({ pathname }) => {
      if (pathname.endsWith("/v2.1/limits")) return novaLimits(absolute);
      if (!pathname.endsWith("/registered_limits")) return undefined;
      return registered_limits === 403 ? [403, {}] : [200, { registered_limits }];
    });
    for (const mode of ["alone", "update"] as const) {
      expect(await check([pool()], {}, mode)).toEqual(expected.map((line) => expect.stringMatching(line)));
    }
  });

  test("holds for a project whose classic quota is 0 throughout", async () => {
    const { check } = await open({ quota: { instances: 0, cores: 0, ramMiB: 0 } });
    expect(await check([pool()])).toEqual([1, 2, 3].map(() => expect.stringMatching(/^error: .* 0 of 0 are free/)));
  });

  test.each([
    [[limit("class:VCPU")], 0],
    [[], 1],
  ])("or any other, holds dedicated CPUs only with classic quota", async (registered_limits, errors) => {
    const flavors = [
      {
        id: "1",
        name: pool().template.flavor,
        vcpus: 4,
        ram: 8192,
        disk: 80,
        extra_specs: { "hw:cpu_policy": "dedicated" },
      },
    ];
    const { check } = await open({ quota: { cores: 1 } }, ({ pathname }) => {
      if (pathname.endsWith("/flavors/detail")) return [200, { flavors }];
      return pathname.endsWith("/registered_limits") ? [200, { registered_limits }] : undefined;
    });
    expect(await check([pool()])).toEqual(Array(errors).fill(expect.stringMatching(/^error: .* needs 4 cores/)));
  });

  test("is what makes it ask Keystone", async () => {
    const { check, paths } = await open({ quota: { cores: 1 } });
    await check([pool()]);
    expect(paths.join()).not.toContain("registered_limits");
  });
});

describe("what a cluster takes beside its machines", () => {
  const infrastructure = MANAGED_SECURITY_GROUPS;
  const withNeutron = (quota: object) =>
    open({}, ({ pathname }) =>
      pathname.includes("/quotas/") ? [200, { quota: { port: { limit: -1, used: 0 }, ...quota } }] : undefined,
    );

  test("adds up over a run, and is only ever a warning", async () => {
    const { check } = await withNeutron({ security_group: { limit: 10, used: 7 } });
    for (const key of ["a", "a"]) expect(await check([pool()], { key, infrastructure })).toEqual([]);
    expect(await check([pool()])).toEqual([]);
    expect(await check([pool()], { infrastructure })).toEqual([
      "warning: it may need 2 security groups, and 3 of 10 are free, but 1 other change of this run takes 2. " +
        "Delete unused ones, or raise the quota.",
    ]);
  });

  test("includes rules, and is not held to a quota that is infinite, absent or unreadable", async () => {
    const { check } = await withNeutron({
      security_group: { limit: -1, used: 50 },
      security_group_rule: { limit: 100, used: 90 },
      network: "unexpected",
    });
    expect(await check([pool()], { infrastructure: { ...infrastructure, networks: 1, routers: 1 } })).toEqual([
      expect.stringContaining("warning: it may need 11 security group rules, and 10 of 100 are free."),
    ]);
  });

  test.each<[string, object, string[]]>([
    [
      "classic quota",
      { maxServerGroups: 10, totalServerGroupsUsed: 9, maxServerGroupMembers: 10 },
      ["2 server groups", "11 servers"],
    ],
    ["enough quota", { maxServerGroups: 2, maxServerGroupMembers: 11 }, []],
    [
      "classic limits of 0",
      { maxServerGroups: 0, maxServerGroupMembers: 0, maxServerMeta: 128 },
      ["2 server groups", "11 servers"],
    ],
    ["limits that are not registered", { maxServerGroups: 0, maxServerGroupMembers: 0 }, []],
  ])("includes server groups, with %s", async (_name, absolute, expected) => {
    const { check } = await open({}, ({ pathname }) => {
      if (pathname.endsWith("/v2.1/limits")) return novaLimits({ maxTotalInstances: -1, ...absolute });
      const registered_limits = [{ resource_name: "servers", region_id: "r1" }];
      return pathname.endsWith("/registered_limits") ? [200, { registered_limits }] : undefined;
    });
    const findings = await check([pool({ serverGroupSize: 11 }, { flavor: undefined })], {
      infrastructure: { server_groups: 2 },
    });
    expect(findings).toEqual(expected.map((part) => expect.stringMatching(`^warning: .*${part}`)));
  });
});

describe("the changes of one run", () => {
  const quota = { cores: 8 };

  test("add up when they are made at once, and each counts once", async () => {
    const { check } = await open({ quota });
    for (const key of ["a", "a", "b", "b"]) expect(await check([roll(3)], { key })).toEqual([]);
    expect(await check([roll(3)])).toEqual([
      'error: pool "web" needs 4 cores at its peak, and 8 of 8 are free, but 2 other changes of this run take 8. ' +
        "Change fewer clusters at once, set maxSurge to 0 and maxUnavailable to 1, or raise the quota.",
    ]);
  });

  test("count only what an earlier wave leaves behind, or frees", async () => {
    const { check } = await open({ quota });
    expect(await check([roll(3, 2)], { wave: { fleet: "f", index: 0 } })).toEqual([]);
    expect(await check([pool()], { wave: { fleet: "f", index: 1 } })).toEqual([]);
    expect(await check([roll(3, 2)], { wave: { fleet: "f", index: 2 } })).toEqual([
      expect.stringContaining("takes 4. Lower max"),
    ]);
    expect(await check([pool({ existing: 2 })], { wave: { fleet: "f", index: 3 } })).toEqual([]);
    expect(await check([roll(3, 2)], { wave: { fleet: "f", index: 4 } })).toEqual([]);
  });

  test("add up only as far as maxParallel", async () => {
    const { check } = await open({ quota });
    for (let count = 0; count < 5; count++) {
      expect(await check([roll(3)], { wave: { fleet: "f", index: 0, maxParallel: 2 } })).toEqual([]);
    }
    expect(await check([roll(3, 2)], { wave: { fleet: "f", index: 0, maxParallel: 2 } })).toEqual([
      expect.stringMatching(/^error/),
    ]);
  });

  test("of two fleets add up wave by wave", async () => {
    const { check } = await open({ quota });
    for (const index of [0, 1, 2]) expect(await check([roll(3)], { wave: { fleet: "a", index } })).toEqual([]);
    expect(await check([roll(3)], { wave: { fleet: "b", index: 4 } })).toEqual([]);
    expect(await check([roll(3)])).toEqual([expect.stringContaining("2 other changes of this run take 8")]);
  });

  test("do not count one that cannot be made anyway", async () => {
    const { check } = await open({ quota });
    expect(await check([pool({ desired: 3 })])).toHaveLength(1);
    expect(await check([pool({ desired: 2 })])).toEqual([]);
  });

  test("in an update, hold their surge only until they finish, and their machines are not counted twice", async () => {
    const { check, project } = await open({ quota: { cores: 12 } }, undefined, { sharedList: -1 });
    let finish = () => {};
    const finished = new Promise<void>((resolve) => (finish = resolve));
    expect(await check([roll(2, 1, { desired: 3 })], { finished }, "update")).toEqual([]);
    project.used.cores = 8;
    expect(await check([roll(2, 2)], { key: "b" }, "update")).toEqual([expect.stringMatching(/^error/)]);
    expect(await check([roll(2, 1)], { key: "b" }, "update")).toEqual([]);
    project.used.cores = 4;
    finish();
    expect(await check([roll(2, 2)], { key: "b" }, "update")).toEqual([]);
  });

  test("share each list, and an update reads again before it stops", async () => {
    const { check, paths, project } = await open({}, undefined, { sharedList: 600_000 });
    await Promise.all(Array.from({ length: 20 }, () => check([pool({}, { zone: "az1" })], {}, "update")));
    expect(paths).toEqual([...new Set(paths)]);
    project.contents.zones.push("new");
    expect(await check([pool({}, { zone: "new" })], {}, "update")).toEqual([]);
  });
});

describe("a service that cannot be asked", () => {
  test.each<[string, "silence" | [number, unknown], string]>([
    ["refuses", [403, { forbidden: { message: "no" } }], "403"],
    ["is not there", [404, {}], "404"],
    ["answers something else", [200, { flavors: "none" }], "not what its API documents"],
  ])("is not checked when it %s, and the others still are", async (_name, answer, reason) => {
    const { check } = await open({}, ({ pathname }) => (pathname.includes("flavors") ? answer : undefined));
    expect(await check([pool({}, { flavor: "typo", zone: "typo" })])).toEqual([
      expect.stringMatching(/^error: .*failureDomain/),
      expect.stringMatching(`^unchecked: not checked: flavors \\(Nova: .*${reason}`),
    ]);
  });

  test("is given up on when it is silent, and not asked again for the next cluster", async () => {
    const silent = ({ pathname }: URL) => (pathname.startsWith("/nova") ? "silence" : undefined);
    const { check, paths, login, session } = await open({}, silent);
    await login();
    session.timing.preflight = 500;
    const expected = expect.stringMatching(/^unchecked: not checked: flavors and .* \(Nova: no answer within 0.5s\)/);
    expect(await check([pool()])).toContainEqual(expected);
    expect(await check([pool()])).toContainEqual(expected);
    expect(paths.filter((path) => path.includes("flavors")).length).toBeLessThan(2);
  });

  test("leaves everything unchecked if it is Keystone", async () => {
    const { check } = await open({}, () => "silence", { preflight: 50 });
    expect(await check([pool()])).toEqual([expect.stringMatching(/^unchecked: .*\(Keystone: no answer within/)]);
  });
});

test("Nova's fault is found by the server's whole name", async () => {
  const { project, session, login } = await open();
  const server = { flavor: "m1.small", imageName: "ub22-k8s-133", network };
  project.createServer({ ...server, name: "dev.a-1", fault: "No valid host was found. " });
  project.createServer({ ...server, name: "dev-a-1" });
  expect(await novaFault(session, login, "dev.a-1")).toBe("No valid host was found.");
  for (const name of ["dev-a-1", "dev.a", "(("]) expect(await novaFault(session, login, name)).toBeUndefined();
});
