import type { Platform } from "./platform";
import type { Project } from "./project";
import { type Reader, Runbook, withCli } from "./runbook";

// The guides that read the same on PCD-K and `capi`, followed with the real CLI.

export interface Setting extends Pick<Reader, "backend" | "adapt"> {
  project: Project;
  platform: Platform;
}

const follow = (setting: Setting, page: string, title: string, steps: (runbook: Runbook) => Promise<void>) =>
  Runbook.follow(title, withCli(setting), steps, { page, backend: setting.backend, adapt: setting.adapt });

const ready = async ({ platform }: Setting, cluster: string) =>
  (await platform.machines(cluster)).flatMap(({ name, ready }) => (ready ? name : []));

export const blueAndGreen = (setting: Setting) =>
  follow(setting, "blue-green", "Steps", async (runbook) => {
    const blue = await ready(setting, "blue");
    for (let step = 1; step <= 4; step++) await runbook.step();
    expect([await ready(setting, "blue"), (await ready(setting, "green")).length]).toEqual([blue, 2]);
    await runbook.step();
    expect([await setting.platform.machines("blue"), (await ready(setting, "green")).length]).toEqual([[], 2]);
  });

export async function moveCluster(setting: Setting) {
  const { project } = setting;
  for (const stack of ["new", "old"]) await project.pulumi("stack", "init", stack);
  await follow(setting, "moving", "Move a cluster", async (runbook) => {
    const [machines, [{ id }]] = [await ready(setting, "shop"), await project.resources()];
    const uid = (await runbook.step()).trim().split("\n").at(-1)!;
    await runbook.step({ swap: ["0b6f2d1c-7e4a-4c38-9a55-d3e1f8a27c90", uid] });
    const adopting = runbook.source;
    runbook.source = "";
    await runbook.step();
    expect(await project.resources()).toEqual([]);

    await project.pulumi("stack", "select", "new");
    runbook.source = adopting.replace(`adopt: "${uid}"`, "");
    await runbook.run("pulumi up --refresh");
    expect([await ready(setting, "shop"), await project.resources()]).toMatchObject([machines, [{ id }]]);
  });
}

/** `duringSoak` may leave the guide, and then the fleet's last wave must not change. */
export async function upgradeFleet(setting: Setting, duringSoak?: (runbook: Runbook) => Promise<void>) {
  await setting.project.pulumi("stack", "init", "prod");
  await follow(setting, "fleet-upgrade", "Roll out a change", async (runbook) => {
    const [edge, shop] = [await ready(setting, "edge"), await ready(setting, "shop")];
    const kept = async (cluster: string, before: string[]) =>
      (await ready(setting, cluster)).filter((name) => before.includes(name));
    for (let step = 1; step <= 3; step++) await runbook.step();
    expect([await kept("edge", edge), await kept("shop", shop)]).toEqual([[], shop]);
    if (duringSoak) {
      await duringSoak(runbook);
      return expect(await kept("shop", shop)).toEqual(shop);
    }
    // In place of a day's wait.
    runbook.source = runbook.source.replace('"24h"', '"1s"');
    await runbook.step();
    expect([await kept("shop", shop), (await ready(setting, "shop")).length]).toEqual([[], 2]);
  });
}
