import { useMagnum } from "../magnum-rig/suite";
import { dev, type Tenant } from "../magnum-rig/tenant";
import { openProject } from "../support/openstack-project";
import { type Program, Stack } from "../support/stack";

const { scenario } = useMagnum();

const TIMING = { poll: 1000, preflight: 120_000 };

const servicesAt = (origin: string) => ({
  OS_COMPUTE_ENDPOINT_OVERRIDE: `${origin}/nova/v2.1`,
  OS_IMAGE_ENDPOINT_OVERRIDE: `${origin}/glance`,
  OS_NETWORK_ENDPOINT_OVERRIDE: `${origin}/neutron`,
});

scenario("a create and a resize are held to the project's flavors, images and quota", async ({ env, tap }) => {
  const noPortLimit = { quota: { port: { limit: -1, used: 0 } } };
  const cloud = await openProject({ images: [{ name: "node-image-1.33" }], quota: { cores: 7 } }, ({ pathname }) =>
    pathname.includes("/quotas/") ? [200, noPortLimit] : undefined,
  );
  const stack = new Stack({ env: { ...env, ...servicesAt(cloud.origin), MAGNUM_PREFLIGHT: "on" }, timing: TIMING });
  const sized = (nodeCount: number, more = {}) =>
    dev({ masterFlavorId: "m1.small", flavorId: "m1.medium", nodeCount, ...more });
  try {
    await expect(stack.up(sized(4))).rejects.toThrow("need 9 cores at their peak, and 7 of 7 are free");
    expect(tap.writes()).toEqual([]);
    await stack.up(sized(1));
    cloud.project.used.cores = 3;

    expect((await stack.preview(sized(3))).warnings).toEqual([]);
    await expect(stack.up(sized(4))).rejects.toThrow('pool "default-worker" needs 6 cores');
    const { warnings } = await stack.preview(
      sized(1, { nodeGroups: { gpu: { flavorId: "flavor-3", imageId: "gone" } } }),
    );
    expect(warnings).toEqual([expect.stringContaining('cannot finish: pool "gpu": the image "gone" is not an image')]);
  } finally {
    await cloud.close();
  }
});

/** A Nova with room for three server groups of three, no room for a router, and images that lack a property. */
async function openTightCloud({ env }: Tenant) {
  const limits = {
    maxTotalInstances: -1,
    maxTotalCores: -1,
    maxTotalRAMSize: -1,
    maxServerGroups: 3,
    maxServerGroupMembers: 3,
  };
  const used = { totalInstancesUsed: 0, totalCoresUsed: 0, totalRAMUsed: 0, totalServerGroupsUsed: 2 };
  const cloud = await openProject({}, ({ pathname, searchParams }) => {
    if (pathname.includes("/quotas/"))
      return [200, { quota: { port: { limit: -1, used: 0 }, router: { limit: 1, used: 1 } } }];
    if (pathname.endsWith("/limits")) return [200, { limits: { absolute: { ...limits, ...used } } }];
    if (!pathname.endsWith("/images")) return undefined;
    const name = searchParams.get("name")!.replace("eq:", "");
    const property = name.endsWith("1.33") ? { os_distro: "ubuntu" } : { kube_version: "v1.34.0" };
    return [200, { images: searchParams.has("os_hidden") ? [] : [{ id: name, name, status: "active", ...property }] }];
  });
  const stack = new Stack({
    env: { ...env, ...servicesAt(cloud.origin), MAGNUM_PREFLIGHT: "on" },
    timing: { ...TIMING, healthLag: 0 },
  });
  const warningsOf = async (program: Program) => (await stack.preview(program)).warnings;
  return { stack, warningsOf, close: cloud.close };
}

const lines = (...parts: string[]) => parts.map((part) => expect.stringMatching(`^(?!.*cannot finish).*${part}`));
const flavors = { masterFlavorId: "m1.medium", flavorId: "m1.medium" };
const small = { nodeGroups: { a: { flavorId: "m1.small", nodeCount: 4 }, b: {} } };

scenario("a driver that may use server groups is held to their quota", async (tenant) => {
  const { stack, warningsOf, close } = await openTightCloud(tenant);
  try {
    expect(await warningsOf(dev({ ...flavors, masterFlavorId: "m1.small", nodeCount: 4 }))).toEqual(
      lines(
        'pool "default-master": the flavor "m1.small" has 1 core and 2048 MiB of RAM. By default the Helm driver fails',
        'the image "node-image-1.33" has no property kube_version, without which the Helm driver fails',
        "it may need 1 router, and 0 of 1 are free",
        "it may need 2 server groups, and 1 of 3 is free",
        'pool "default-worker" may put 4 servers in one server group, and Nova allows 3',
      ),
    );
    await stack.up(dev({ ...flavors, nodeCount: 2 }));
    expect(await warningsOf(dev({ ...flavors, nodeCount: 3 }))).toEqual([]);
    expect(await warningsOf(dev({ ...flavors, nodeCount: 4 }))).toEqual(lines("may put 4 servers"));
    expect(await warningsOf(dev({ ...flavors, nodeCount: 2, ...small }))).toEqual(
      lines("may need 2 server groups", 'pool "a" may put 4 servers'),
    );
    // The first cluster shows which driver the template has.
    const second = dev({ ...flavors, name: "second", fixedNetwork: "own" }).dev!;
    expect(await warningsOf({ ...dev({ ...flavors, nodeCount: 2 }), second })).toEqual(
      lines("may need 2 server groups"),
    );
  } finally {
    await close();
  }
});

useMagnum("helm").scenario("the Helm driver is held to its flavors and image properties", async (tenant) => {
  const { stack, warningsOf, close } = await openTightCloud(tenant);
  try {
    await stack.up(dev(flavors));
    expect(await warningsOf(dev({ ...flavors, nodeCount: 4 }))).toEqual([]);
    expect(await warningsOf(dev({ ...flavors, ...small }))).toEqual(
      lines('pool "a": the flavor "m1.small" has 1 core'),
    );
    expect(await warningsOf(dev({ ...flavors, clusterTemplate: "k8s-1.34" }))).toEqual(
      expect.arrayContaining(lines('the image "node-image-1.34" has no property os_distro')),
    );
  } finally {
    await close();
  }
});
