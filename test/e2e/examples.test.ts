import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { connect, poolsOf, variablesOf } from "../contract/api";
import { type EndToEnd, endToEnd } from "../support/end-to-end";
import { CHECKOUT } from "../support/project";
import { toolPath } from "../support/tools";

const sizes = (cluster: any) =>
  Object.fromEntries(poolsOf(cluster).map(({ name, replicas = "autoscaled" }: any) => [name, replicas]));

const CHECKS: Record<string, (run: EndToEnd) => Promise<void>> = {
  async openstack({ project }) {
    expect(await project.outputs()).toMatchObject({ phase: "Provisioned", poolStatus: { general: { ready: 2 } } });
  },
  async byoh({ api, platform }) {
    expect(poolsOf(await api.get("clusters/metal"))).toMatchObject([{ class: "byoh-md" }]);
    expect((await platform.machines("metal")).filter(({ ready }) => ready)).toHaveLength(3);
  },
  async "multi-pool"({ api }) {
    const expected = { "web-az1": 2, "web-az2": 2, burst: "autoscaled", gpu: "autoscaled" };
    expect(sizes(await api.get("clusters/shop"))).toEqual(expected);
  },
  async "on-prem"({ api }) {
    expect(variablesOf(await api.get("clusters/lab")).deploymentUnit).toMatchObject({
      type: "onprem",
      vip: "192.0.2.10",
    });
  },
  async fleet({ api, platform }) {
    expect((await api.get("clusters")).items.map(sizes)).toEqual([{ general: 2 }, { general: 3 }]);
    expect(sizes(await connect({ ...platform, namespace: "eu" }).get("clusters/shop-eu"))).toEqual({ general: 2 });
  },
};

for (const [example, check] of Object.entries(CHECKS)) {
  endToEnd(
    `the ${example} example deploys`,
    async (run) => {
      const { project, platform, api, env } = run;
      const eu = { PCD_EU_ENDPOINT: env.PCD_ENDPOINT.replace(/r1$/, "eu1"), PCD_EU_NAMESPACE: "eu" };
      Object.assign(project.env, eu, { PCD_EU_TOKEN: env.PCD_TOKEN });
      await platform.addHosts(3);
      await project.up();
      await check(run);
      await project.destroy();
      expect((await api.get("clusters")).items).toEqual([]);
    },
    { example },
  );
}

test("npm start creates, previews, patches and destroys, and leaves nothing behind", () => {
  const output = execFileSync("sh", ["-c", "node scripts/demo.mjs 2>&1"], {
    cwd: CHECKOUT,
    encoding: "utf8",
    env: { ...process.env, PATH: toolPath("pulumi"), PULUMI_NODEJS_TRANSPILE_ONLY: "true" },
  });
  expect(output).toMatch(
    /phase +: "Provisioned"[^]*cannot finish: pool "general" needs 56 cores[^]*replicas 2 -> 3: adds 1 machine[^]*"op":"replace".*replicas","value":3[^]*2 deleted/,
  );
  expect(existsSync(join(CHECKOUT, "Pulumi.simulated.yaml"))).toBe(false);
});
