import { scenario } from "./management-cluster";
import { AWS, AWS_POOL, CLUSTER, POOL } from "./programs";
import { adoptWithPulumi, importInto } from "../support/import";
import { diagnose } from "../support/pcdk";
import { Stack } from "../support/stack";

scenario("import prints a cluster and its pools as their program had them, without secrets", async (space) => {
  const { namespace, env, tap, stack, program, operator } = space;
  const annotations = { "hypershift.openshift.io/cleanup-cloud-resources": "true" };
  const cluster = { platform: AWS, dns: { baseDomain: "example.com" }, metadata: { annotations } };
  const pool = { platform: AWS_POOL, replicas: undefined, autoScaling: { min: 1, max: 3 }, nodeLabels: { team: "ml" } };
  const proxy = { httpProxy: "http://ops:marker@proxy.example.com", noProxy: "example.com" };
  const spare = { kind: "hypershift:NodePool", inputs: { namespace, ...POOL, platform: AWS_POOL, replicas: 0 } };
  await stack.up(program({ ...cluster, configuration: { proxy } }, pool));
  await new Stack({ env }, "other").up({ spare });
  await operator.settle();
  const specs = async () => [(await space.cluster()).spec, (await space.pool()).spec];
  const before = await specs();

  const args = ["dev", "--show-secrets", "--backend", "hypershift", "--namespace", namespace];
  const { inputs, notes, stdout, stderr } = await importInto(new Stack({ env }, "next"), tap, ...args);
  expect(inputs).toEqual({
    dev: {
      namespace,
      ...CLUSTER,
      ...cluster,
      infraID: "dev-x7k2p",
      configuration: { proxy: { noProxy: "example.com" } },
    },
    workers: { release: POOL.release, ...pool },
  });
  expect(notes).toEqual([
    "configuration.proxy.httpProxy: it may hold a secret",
    'the NodePool "spare": it belongs to the resource "spare" of the stack infra/other',
  ]);
  expect(stdout + stderr).not.toContain("marker");
  await adoptWithPulumi(stdout, env);
  expect(await specs()).toEqual(before);
});

scenario("doctor passes a healthy namespace without a write, and fails a paused pool", async (space) => {
  const { namespace, env, stack, program, operator } = space;
  await stack.up(program({}, { replicas: 1 }));
  const doctor = () => diagnose(env, "--backend", "hypershift", "--namespace", namespace);
  const healthy = async () => expect(await doctor()).toMatchObject({ code: 0, failed: [], unknown: ["limit"] });
  expect(await space.editsOf(healthy)).toEqual([]);
  await space.patch("nodepools/workers", { spec: { pausedUntil: "true" } }).then(operator.settle);
  expect(await doctor()).toMatchObject({ code: 2, failed: ["replacement"] });
});
