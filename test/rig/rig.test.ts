import { readFileSync } from "node:fs";
import { connect, eventually, manifest, pools } from "../contract/api";
import { onRelease } from "../support/platform";
import { rigAddress } from "./address";
import { KubeClient } from "./client";
import { pathOf } from "./names";
import type { Release } from "./releases";
import { openRigTenant } from "./tenant";

// Other tests rely on these abilities of the rig, and would prove nothing if one silently had no effect.

type Tenant = Awaited<ReturnType<typeof openRigTenant>>;

function onRig(
  release: Release,
  name: string,
  run: (tenant: Tenant, admin: KubeClient) => Promise<void>,
  plain = false,
) {
  onRelease(release, test.concurrent)(`${release}: ${name}`, async () => {
    const tenant = await openRigTenant({ release }, { plain });
    const admin = new KubeClient((await rigAddress(release)).api);
    try {
      await run(tenant, admin);
    } finally {
      admin.close();
      await tenant.close();
    }
  });
}

const onePool = () => manifest({ pools: [{ name: "a", replicas: 1 }] });

onRig("1.14", "a version that is switched off leaves discovery, ends its watches and answers 404", async (tenant) => {
  const get = (path: string) => fetch(tenant.endpoint + path, { headers: { authorization: `Bearer ${tenant.token}` } });
  const clusters = (version: string) => pathOf("clusters", { namespace: tenant.namespace }, version);
  const discovered = async () => {
    const group: any = await (await get("/apis/cluster.x-k8s.io")).json();
    const { groups }: any = await (await get("/apis")).json();
    expect(group).toMatchObject(groups.find(({ name }: any) => name === group.name));
    return [group.preferredVersion, ...group.versions].map(({ version }) => version);
  };
  await connect(tenant).create();
  expect(await discovered()).toEqual(["v1beta2", "v1beta2", "v1beta1"]);
  const watch = await get(`${clusters("v1beta1")}?watch=true&resourceVersion=0`);
  expect(watch.status).toBe(200);

  await tenant.serve(["v1beta2"]);
  await watch.text();
  expect(await discovered()).toEqual(["v1beta2", "v1beta2"]);
  expect((await get(`${clusters("v1beta1")}/dev`)).status).toBe(404);
  expect(await (await get(`${clusters("v1beta2")}/dev`)).json()).toMatchObject({
    spec: { topology: { classRef: { name: "openstack-default-v1" } } },
  });
  expect((await connect(tenant).get()).spec.topology.class).toBe("openstack-default-v1");

  await tenant.serve(["v1beta1"]);
  expect(await discovered()).toEqual(["v1beta1", "v1beta1"]);
  expect((await get(clusters("v1beta2"))).status).toBe(404);
});

onRig("1.14", "a pool's taints reach its machines", async (tenant, admin) => {
  const api = connect(tenant);
  await api.create(onePool());
  await api.settled(1);
  const taints = [{ key: "gpu", effect: "NoSchedule", propagation: "Always" }];
  expect(await api.patch([{ op: "add", path: `${pools}/0/taints`, value: taints }])).toMatchObject({ status: 200 });
  await eventually(
    () => admin.list(pathOf("machines", { namespace: tenant.namespace }, "v1beta2")),
    (machines) => expect(machines).toMatchObject([{ spec: { taints } }]),
  );
});

for (const release of ["1.10", "1.14"] as const) {
  onRig(
    release,
    "a plain namespace gets none of PCD's defaults, and its clusters can be upgraded twice",
    async (tenant, admin) => {
      const { namespace, kubeconfig } = tenant;
      expect(readFileSync(kubeconfig, "utf8")).toContain((await rigAddress(release)).api.url);
      const cluster = onePool();
      Object.assign(cluster.spec.topology, { class: "openstack-default-v1", classNamespace: "kaapi" });
      const created = await admin.call("POST", pathOf("clusters", { namespace }), cluster);
      expect(created.spec.clusterNetwork).toBeUndefined();

      const reached = (version: string) =>
        eventually(
          () =>
            Promise.all([
              admin.list(pathOf("pretendcontrolplanes", { namespace })),
              admin.list(pathOf("machines", { namespace })),
            ]),
          (found) =>
            expect(found).toMatchObject([
              [{ status: { version } }],
              [{ spec: { version }, status: { phase: "Running" } }],
            ]),
        );
      await reached("v1.33.2");
      for (const version of ["v1.34.0", "v1.34.1"]) {
        await tenant.upgrade("dev", version);
        await reached(version);
      }
    },
    true,
  );
}
