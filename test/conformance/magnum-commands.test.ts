import { useMagnum } from "../magnum-rig/suite";
import { logIn } from "../openstack-rig/client";
import { sharedServer } from "../servers/client";
import { FULL } from "../support/full";
import { adoptWithPulumi, importInto } from "../support/import";
import { diagnose, pcdk } from "../support/pcdk";

const scenario = FULL ? useMagnum().scenario : (name: string) => test.skip(name, () => {});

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

scenario("doctor reaches Magnum without a write, and stops at a wrong password", async (tenant) => {
  await tenant.createOutside();
  const healthy = async () => {
    const { code, passed, checks } = await diagnose(tenant.env, "--backend", "magnum");
    expect([code, passed]).toEqual([0, expect.arrayContaining(["Keystone", "API versions", "project"])]);
    expect(checks.filter(({ name }: any) => name === "replacement")).toHaveLength(2);
  };
  expect(await tenant.writesOf(healthy)).toEqual([]);
  const refused = await diagnose({ ...tenant.env, OS_PASSWORD: "wrong" }, "--backend", "magnum");
  expect(refused).toMatchObject({ code: 2, failed: ["Keystone"] });
});

if (FULL) {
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
}
