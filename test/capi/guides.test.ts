import { blueAndGreen, moveCluster, type Setting, upgradeFleet } from "../support/guides";
import { nextSecond } from "../support/next-second";
import { Project } from "../support/project";
import { inProcess, Runbook } from "../support/runbook";
import { onTenant, type Tenant } from "./tenant";

const readerOf = ({ base: { namespace, classNamespace } }: Tenant) => ({
  backend: "capi" as const,
  adapt: (text: string) =>
    text
      .replace('namespace: "default",', `namespace: "${namespace}", classNamespace: "${classNamespace}",`)
      .replace(/pcdk (status shop|machine).*/, `$& --backend capi --namespace ${namespace}`),
});

const guide = (title: string, follow: (setting: Setting) => Promise<void>) =>
  onTenant(title, async (tenant) => {
    const project = await Project.open({ env: tenant.env });
    await follow({ project, platform: tenant.platform, ...readerOf(tenant) }).finally(() => project.close());
  });

guide("Blue and green", blueAndGreen);
guide("Move a cluster", moveCluster);
guide("Stop an upgrade of a fleet", (setting) =>
  upgradeFleet(setting, async (runbook) => {
    runbook.source = runbook.source.replace("1.34.1", "1.33.2");
    runbook.turnTo("Stop an upgrade of Kubernetes");
    await runbook.step();
    await runbook.run("pulumi preview --expect-no-changes");
  }),
);

/** `kept` of the pool's two machines stay, and the pools then have these ready ones. */
const runbook = (
  title: string,
  kept: number,
  pools: string[],
  step: (runbook: Runbook) => Promise<unknown> = (each) => each.step(),
) =>
  onTenant(title, (tenant) =>
    Runbook.follow(
      title,
      inProcess(tenant),
      async (runbook) => {
        const before = (await tenant.platform.machines("shop")).map(({ name }) => name);
        await step(runbook);
        const after = await tenant.platform.machines("shop");
        expect(after.map(({ pool, ready }) => ready && pool).sort()).toEqual(pools);
        expect(after.filter(({ name }) => before.includes(name))).toHaveLength(kept);
      },
      readerOf(tenant),
    ),
  );

runbook("Dedicate a GPU pool", 2, ["gpu", "web", "web"]);
runbook("Rotate by renaming", 0, ["web-b", "web-b"]);
runbook("Rotate a pool", 0, ["web", "web"], async (each) =>
  each.step({ swap: ["2027-01-10T02:00:00Z", await nextSecond()] }),
);
runbook("Replace one machine", 1, ["web", "web"], async (each) => {
  const [machine] = /\bshop-web-\S+/.exec(await each.step())!;
  await each.step({ swap: ['"$MACHINE"', `${machine} --yes`] });
});
