import { Project } from "../support/project";
import { onTenant } from "./tenant";

const program = (base: object, paused: string, replicas: number) => `
  const capi = require("pulumi-pcdk/capi");
  const fleet = new capi.Fleet("prod", { defaults: { paused: ${paused} }, clusters: { dev: {
    ...${JSON.stringify(base)}, pools: { web: { class: "default-worker", replicas: 1 } } } } });
  new capi.NodePool("gpu", { cluster: fleet.clusters.dev, class: "default-worker", replicas: ${replicas} });`;

onTenant("a Fleet's layer pauses and resumes a cluster under the real CLI, as its review approves", async (tenant) => {
  const { env, base, client, path } = tenant;
  const project = await Project.open({ env: { PCDK_PLAN: "json" } });
  const isPaused = async () => (await client.call("GET", path("clusters", "dev"))).spec.paused === true;
  async function deploy(paused: string, replicas: number) {
    project.program(program(base, paused, replicas));
    const preview = await project.pulumi("preview", "--json", "--show-replacement-steps");
    project.write("approved.json", (await project.pcdk(["review", "--json"], preview.stdout)).stdout);
    project.env.PCDK_APPROVED = "approved.json";
    await project.up();
    delete project.env.PCDK_APPROVED;
  }
  try {
    await project.pulumi("config", "set", "capi:kubeconfig", env.KUBECONFIG!);
    project.program(program(base, "undefined", 0));
    await project.up();
    await deploy("true", 0);
    expect(await isPaused()).toBe(true);
    await deploy("null", 1);
    expect(await isPaused()).toBe(false);
    expect((await tenant.machines()).map(({ status }) => status.phase)).toEqual(["Running", "Running"]);
  } finally {
    project.close();
  }
});
