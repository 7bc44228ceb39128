import { useMagnum } from "../magnum-rig/suite";
import { dev } from "../magnum-rig/tenant";
import { openProject } from "../support/openstack-project";
import { Stack } from "../support/stack";

const { scenario } = useMagnum();

scenario("a create and a resize are held to the project's flavors, images and quota", async ({ env, tap }) => {
  const noPortLimit = { quota: { port: { limit: -1, used: 0 } } };
  const cloud = await openProject({ images: [{ name: "node-image-1.33" }], quota: { cores: 7 } }, ({ pathname }) =>
    pathname.includes("/quotas/") ? [200, noPortLimit] : undefined,
  );
  const services = {
    OS_COMPUTE_ENDPOINT_OVERRIDE: `${cloud.origin}/nova/v2.1`,
    OS_IMAGE_ENDPOINT_OVERRIDE: `${cloud.origin}/glance`,
    OS_NETWORK_ENDPOINT_OVERRIDE: `${cloud.origin}/neutron`,
  };
  const timing = { poll: 1000, preflight: 120_000 };
  const stack = new Stack({ env: { ...env, ...services, MAGNUM_PREFLIGHT: "on" }, timing });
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
