import { waitUntil } from "../rig/processes";
import { diagnose } from "../support/pcdk";
import { failure } from "../support/stack";
import { TEAM } from "./apps";
import { findingsIn, openCluster } from "./cluster";
import { clusterName } from "./launch";

const pool = (team: string, flavor = "small") => ({
  class: "default-worker",
  replicas: 1,
  variables: { flavor },
  nodeLabels: { [TEAM]: team },
});
const pools = { db: pool("db"), web: pool("web") };

test.concurrent("a budget and a pod without a controller are named for their pool alone", async () => {
  const cluster = await openCluster(clusterName(0), pools);
  const { stack, program, env } = cluster;
  try {
    const spec = { nodeSelector: { [TEAM]: "db" } };
    await cluster.run([
      { name: "ledger", kind: "StatefulSet", replicas: 1, spec, budgets: [{ minAvailable: 1 }] },
      { name: "debug", kind: "Pod", replicas: 1, spec },
    ]);
    stack.environment.env = { ...env, CAPI_PREFLIGHT: "strict" };
    expect((await stack.preview(program({ ...pools, web: pool("web", "large") }))).warnings).toEqual([]);
    const rolled = program({ ...pools, db: pool("db", "large") });
    expect((await failure(stack.preview(rolled))).split("\n")).toEqual([
      'cluster "c0": pool "db": the budget c0/keep-ledger allows no eviction of ledger-0. Add a replica, relax the budget, or set nodeDrainTimeout in an earlier run.',
      'The change cannot finish. To try it anyway, set CAPI_PREFLIGHT (or capi:preflight) to "warn".',
    ]);
    expect(stack.last.warnings).toEqual([expect.stringContaining('pool "db": Pod c0/debug-0 has no controller')]);

    const { namespace } = rolled.c0!.inputs as any;
    const { checks } = await diagnose(env, "--backend", "capi", "--namespace", namespace);
    expect(checks.filter(({ name }: any) => name === "drain").map(({ status }: any) => status)).toEqual([
      "fail",
      "pass",
    ]);

    // This control plane lists no versions, so nothing tells the server from 1.11, where a timeout misses old machines.
    const timed = (flavor: string) => program({ ...pools, db: { ...pool("db", flavor), nodeDrainTimeout: "5s" } });
    expect(findingsIn(await stack.preview(timed("large")))[0]).toMatchObject({ effect: "blocks", certain: false });
    await stack.up(timed("small"));
    await waitUntil("the Machine has the timeout", async () =>
      (await cluster.management.list(cluster.machinesPath)).some(({ spec }) => spec.deletion?.nodeDrainTimeoutSeconds),
    );
    expect(findingsIn(await stack.up(timed("large")))).toContainEqual(
      expect.objectContaining({ effect: "killed", certain: true }),
    );
  } finally {
    await cluster.close();
  }
});

test.concurrent("an upgrade names the APIs that it removes, once a client has requested them", async () => {
  const cluster = await openCluster(clusterName(1), {}, { version: "1.36.0" });
  const texts = async (version: string) =>
    findingsIn(await cluster.stack.preview(cluster.program({}, { version }))).map(({ text }) => text);
  try {
    await cluster.client.list("/apis/networking.k8s.io/v1beta1/servicecidrs");
    expect(await texts("1.36.1")).toEqual([]);
    expect(await texts("1.37.0")).toContain(
      "a client has requested networking.k8s.io/v1beta1 servicecidrs, which Kubernetes 1.37 removes. Move it to a newer version first.",
    );
  } finally {
    await cluster.close();
  }
});
