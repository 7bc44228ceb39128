import { useMagnum } from "../magnum-rig/suite";
import { logIn } from "../openstack-rig/client";
import { sharedServer } from "../servers/client";
import { adoptWithPulumi, importInto } from "../support/import";
import { openProject } from "../support/openstack-project";
import { diagnose, pcdk } from "../support/pcdk";

const { scenario } = useMagnum();

scenario(
  "import prints what differs from the template, without secrets, and adopting writes nothing",
  async (tenant) => {
    const { env, stack, tap, writesOf } = tenant;
    const labels = { monitoring_enabled: "true", grafana_admin_passwd: "marker" };
    const uuid = await tenant.createOutside({ node_count: 2, docker_volume_size: 30, labels, merge_labels: true });
    await tenant.addGroupOutside("db", { role: "db", min_node_count: 1, max_node_count: 3, labels: { a: "b" } });
    const twin = await tenant.createOutside();
    const ambiguous = await pcdk(["import", "dev", "--backend", "magnum"], { env });
    expect(ambiguous).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(twin) });

    let imported!: Awaited<ReturnType<typeof importInto>>;
    const adopt = async () => (imported = await importInto(stack, tap, "--all", "--backend", "magnum"));
    expect(await writesOf(adopt)).toEqual([]);
    const base = { name: "dev", clusterTemplate: "k8s-1.33", masterCount: 1 };
    expect(imported.inputs).toEqual({
      [`dev-${twin.slice(0, 8)}`]: { ...base, nodeCount: 1 },
      [`dev-${uuid.slice(0, 8)}`]: {
        ...base,
        nodeCount: 2,
        dockerVolumeSize: 30,
        labels: { monitoring_enabled: "true" },
        mergeLabels: true,
        nodeGroups: { db: { nodeCount: 1, minNodeCount: 1, maxNodeCount: 3, role: "db", labels: { a: "b" } } },
      },
    });
    expect(imported.notes).toEqual(["labels.grafana_admin_passwd: it may hold a secret"]);
    expect(imported.stdout + imported.stderr).not.toContain("marker");
    await adoptWithPulumi(imported.stdout, env);
  },
);

scenario("doctor finds that a group has no quota for a new machine, and writes nothing", async (tenant) => {
  const noPortLimit = { quota: { port: { limit: -1, used: 0 } } };
  const cloud = await openProject({ images: [{ name: "node-image-1.33" }], quota: { cores: 2 } }, ({ pathname }) =>
    pathname.includes("/quotas/") ? [200, noPortLimit] : undefined,
  );
  // The rig's own stand-ins for these answer only what Magnum asks.
  const env = {
    ...tenant.env,
    OS_COMPUTE_ENDPOINT_OVERRIDE: `${cloud.origin}/nova/v2.1`,
    OS_IMAGE_ENDPOINT_OVERRIDE: `${cloud.origin}/glance`,
    OS_NETWORK_ENDPOINT_OVERRIDE: `${cloud.origin}/neutron`,
  };
  try {
    await tenant.createOutside({ flavor_id: "m1.large" });
    const environment = { timing: { preflight: 120_000 } };
    const { code, stdout } = await pcdk(["doctor", "--backend", "magnum"], { env, environment });
    expect(stdout).toMatch(/^pass +replacement .*dev\/default-master$/m);
    expect(stdout).toMatch(/^fail +replacement .*dev\/default-worker: .*needs 4 cores/m);
    expect([code, tenant.tap.writes()]).toEqual([2, []]);
    const refused = await diagnose({ ...env, OS_PASSWORD: "wrong" }, "--backend", "magnum");
    expect(refused).toMatchObject({ code: 2, failed: ["Keystone"] });
  } finally {
    await cloud.close();
  }
});

useMagnum("real helm").scenario("doctor finds a full quota on the real Nova", async (tenant) => {
  const uuid = await tenant.createOutside();
  await importInto(tenant.stack, tenant.tap, "dev", "--backend", "magnum");
  const doctor = () => diagnose(tenant.env, "--backend", "magnum");
  expect(await doctor()).toMatchObject({ code: 0, failed: [], unknown: ["create"] });
  const admin = await logIn(await sharedServer("openstack"), "admin");
  const { project_id } = await tenant.api("GET", `/clusters/${uuid}`);
  await admin("nova", "PUT", `/os-quota-sets/${project_id}`, { quota_set: { cores: 1 } });
  expect(await doctor()).toMatchObject({ code: 2, failed: ["replacement", "replacement"] });
  await tenant.stack.destroy();
});
