import { eventually } from "../contract/api";
import { nextSecond } from "../support/next-second";
import { onRelease } from "../support/platform";
import { getOutOfStuckRoll, inProcess, programIn, Runbook } from "../support/runbook";
import { onControllers, type Scenario, scenario } from "../support/scenario";
import { timeOutAt } from "../support/time-out";

type Follow = (runbook: Runbook, s: Scenario) => Promise<void>;

const follow = (title: string, steps: Follow) =>
  onControllers(title, (s) => Runbook.follow(title, inProcess(s), (runbook) => steps(runbook, s)));

/** For the steps that need Cluster API 1.12 or 1.13. */
const followOnRecent = (title: string, steps: Follow) =>
  onRelease("1.14", onControllers)(title, async (s) => {
    await s.platform.serve(["v1beta1", "v1beta2"]);
    await Runbook.follow(title, inProcess(s), (runbook) => steps(runbook, s));
  });

const ready = async ({ platform }: Scenario) =>
  (await platform.machines("shop")).flatMap(({ name, ready }) => (ready ? name : []));
const common = (a: string[], b: string[]) => a.filter((name) => b.includes(name));

followOnRecent("Dedicate a GPU pool", async (runbook, s) => {
  const before = await ready(s);
  await runbook.step();
  const [added, ...others] = (await ready(s)).filter((name) => !before.includes(name));
  expect([others, common(before, await ready(s))]).toEqual([[], before]);
  expect(await s.api.get(`machines/${added}`)).toMatchObject({
    metadata: { labels: { "node.cluster.x-k8s.io/pool": "gpu" } },
    spec: { taints: [{ key: "nvidia.com/gpu", effect: "NoSchedule" }] },
  });
});

followOnRecent("Rotate a pool", async (runbook, s) => {
  const before = await ready(s);
  await runbook.step({ swap: ["2027-01-10T02:00:00Z", await nextSecond()] });
  expect([(await ready(s)).length, common(before, await ready(s))]).toEqual([2, []]);
  expect(await runbook.run("pulumi preview")).toBe("");
});

follow("Rotate by renaming", async (runbook, s) => {
  await runbook.step();
  expect((await s.platform.machines("shop")).map(({ pool, ready }) => ready && pool)).toEqual(["web-b", "web-b"]);
});

follow("Replace one machine", async (runbook, s) => {
  const [replaced, kept] = await ready(s);
  expect(await runbook.step()).toContain(replaced);
  await runbook.step({ swap: ['"$MACHINE"', `${replaced} --yes`] });
  await eventually(
    () => ready(s),
    (names) => expect([names.length, common(names, [replaced!, kept!])]).toEqual([2, [kept]]),
  );
  await runbook.run("pulumi refresh");
  expect(await runbook.run("pulumi preview")).toBe("");
});

scenario("Get out of a stuck roll", (s) => {
  s.stack.environment.timing = { stall: 300 };
  return getOutOfStuckRoll(s, inProcess(s));
});

followOnRecent("Free a blocked drain", async (runbook, s) => {
  await s.platform.blockDrains("shop");
  runbook.source = runbook.source.replace("ub22", "ub24");
  s.stack.environment.timing = { stall: 300 };
  await timeOutAt(s.stack, programIn(runbook.source), /disruption budget/);
  await runbook.step({ swap: ['"10m"', '"1s"'] });
  expect((await s.platform.machines("shop")).map(({ imageName }) => imageName)).toEqual(Array(2).fill("ub24-k8s-133"));
});

follow("Follow an upgrade made in the PCD UI", async (runbook, s) => {
  const { spec } = await s.api.get("clusters/shop");
  const value = { ...JSON.parse(JSON.stringify(spec.topology).replaceAll("k8s-133", "k8s-134")), version: "v1.34.1" };
  const upgrade = [{ op: "replace", path: "/spec/topology", value }];
  expect((await s.api.send("PATCH", "clusters/shop", upgrade, "application/json-patch+json")).status).toBe(200);
  await eventually(
    () => s.platform.machines("shop"),
    (machines) =>
      expect(machines.map(({ ready, imageName }) => ready && imageName)).toEqual(Array(2).fill("ub22-k8s-134")),
  );
  const upgraded = await ready(s);
  expect(await runbook.step()).toContain("1.34.1");
  expect(await runbook.run("pulumi preview", { fails: true })).toContain("the image may be stale");
  expect(await s.writesOf(() => runbook.step())).toEqual([]);
  expect([await ready(s), await runbook.run("pulumi preview")]).toEqual([upgraded, ""]);
});
