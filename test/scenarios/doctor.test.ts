import { diagnose as doctor, pcdk } from "../support/pcdk";
import { BASE, hideDeployments, isWatch, onControllers, scenario } from "../support/scenario";
import { always } from "../support/wiretap";

const pools = { general: { replicas: 1 } };
const twoClusters = { dev: { inputs: { ...BASE, pools } }, shop: { inputs: BASE } };

onControllers(
  "doctor proves each assumption on a healthy tenant, and changes nothing",
  async ({ stack, env, tap, api, writesOf }) => {
    const empty = await doctor(env);
    expect(empty).toMatchObject({ code: 0, failed: [] });
    expect(empty.unknown).toEqual(expect.arrayContaining(["watch", "limit", "annotations", "replacement"]));

    await stack.up(twoClusters);
    const { annotations } = (await api.get()).metadata;
    const before = tap.requests.length;
    expect(
      await writesOf(async () => {
        const { code, passed, checks } = await doctor(env);
        expect(code).toBe(0);
        expect(passed).toEqual(
          expect.arrayContaining([
            ...["namespace", "API versions", "watch", "limit", "dryRun", "patch", "delete", "annotations", "force"],
            ...["cluster status", "MachineDeployments", "Machines", "kubeconfig", "ByoHosts"],
          ]),
        );
        expect(checks.filter(({ status, fix }: any) => status !== "pass" && !fix)).toEqual([]);
      }),
    ).toEqual([]);
    expect((await api.get()).metadata.annotations).toEqual(annotations);
    const deleted = tap.requests.slice(before).filter(({ method }) => method === "DELETE");
    expect(deleted.map(({ path }) => path)).toEqual([expect.stringMatching(/clusters\/pcdk-doctor-[\w-]{36}$/)]);
  },
);

scenario("doctor finds what an ingress drops or denies, and then sends no dry run", async ({ stack, env, tap }) => {
  await stack.up(twoClusters);
  tap.rules.push(({ query }) => void (delete query.force, delete query.limit), hideDeployments);
  tap.rules.push(always(isWatch, { status: 403, body: "Forbidden" }));
  const limited = await doctor(env);
  expect(limited.code).toBe(0);
  expect(limited.failed).toEqual(expect.arrayContaining(["watch", "limit", "force", "MachineDeployments"]));

  tap.rules.push(({ query }) => void delete query.dryRun);
  const before = tap.requests.length;
  const { failed, unknown } = await doctor(env);
  expect([failed, unknown]).toEqual([expect.arrayContaining(["dryRun"]), expect.arrayContaining(["patch", "delete"])]);
  const others = tap.requests.slice(before).filter(({ method }) => method !== "GET");
  expect(others.map(({ method, body }) => [method, body])).toEqual([["POST", []]]);
});

scenario(
  "doctor fails for a paused cluster, and for a platform that drops annotations",
  async ({ stack, env, tap, api }) => {
    await stack.up({ dev: twoClusters.dev });
    await api.patch([{ op: "add", path: "/spec/paused", value: true }]);
    const { code, stdout } = await pcdk(["doctor"], { env });
    expect([code, stdout]).toEqual([
      2,
      expect.stringMatching(/fail +replacement .*dev\/general: the cluster is paused/),
    ]);

    tap.rules.push(
      always(({ method, path }) => method === "PATCH" && path.endsWith("/dev"), { status: 200, body: await api.get() }),
    );
    expect((await doctor(env)).failed).toContain("annotations");
  },
);
