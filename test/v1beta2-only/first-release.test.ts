import { execFile } from "node:child_process";
import { cpSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { connect, eventually } from "../contract/api";
import { KubeClient } from "../rig/client";
import { startRig } from "../rig/start";
import { openRigTenant } from "../rig/tenant";
import { previewedSteps } from "../support/end-to-end";
import { CHECKOUT, installPacked, Project, scratchFolder } from "../support/project";
import { BASE } from "../support/scenario";

const FIRST_RELEASE = "d95a550";
const run = promisify(execFile);

/** Puts the first release, built from git, in the place of the installed package. */
async function installFirstRelease(folder: string) {
  installPacked(folder);
  const [source, installed] = [scratchFolder(), join(folder, "node_modules/pulumi-pcdk")];
  try {
    await run("git", ["archive", "--output", join(source, "source.tar"), FIRST_RELEASE], { cwd: CHECKOUT });
    await run("tar", ["-xf", "source.tar"], { cwd: source });
    symlinkSync(join(CHECKOUT, "node_modules"), join(source, "node_modules"));
    await run(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"], { cwd: source });
    rmSync(installed, { recursive: true });
    for (const part of ["dist", "package.json"]) cpSync(join(source, part), join(installed, part), { recursive: true });
  } finally {
    rmSync(source, { recursive: true });
  }
}

/** As Cluster API 1.16 will: the API server itself stops serving the version. */
async function stopServingV1beta1(client: KubeClient) {
  const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  for (const { metadata, spec } of await client.list(path)) {
    if (spec.group !== "cluster.x-k8s.io") continue;
    const versions = spec.versions.map((version: any) => ({ ...version, served: version.name === "v1beta2" }));
    await client.call("PATCH", `${path}/${metadata.name}`, { spec: { versions } });
  }
}

const program = (imageName: string, flag: string) => `
  const base = ${JSON.stringify(BASE)};
  const dev = new pcd.Cluster("dev", { ...base, workerNode: { ...base.workerNode, imageName: "${imageName}" },
    apiServerFlags: ["${flag}"], variables: { extraSettings: { key: pulumi.secret("hidden") } },
    pools: { a: { replicas: 1, rollingUpdate: { maxSurge: 2 } } } });
  new pcd.NodePool("gpu", { cluster: dev, autoscale: { min: 1, max: 2 }, workerNode: { imageName: "${imageName}" } });`;

test("a stack of the first release goes on when the server drops v1beta1", async () => {
  // A server of its own, since the shared one must go on serving both versions.
  const { address, stop } = await startRig("1.14");
  const client = new KubeClient(address.api);
  let project: Project | undefined;
  try {
    const tenant = await openRigTenant({ release: "1.14" }, { address });
    const env = { PCD_ENDPOINT: tenant.endpoint, PCD_NAMESPACE: tenant.namespace, PCD_TOKEN: tenant.token };
    const [old, api] = [connect(tenant, "v1beta1"), connect(tenant, "v1beta2")];
    project = await Project.open({ env, install: installFirstRelease });
    // The second `up` leaves a server-side apply in v1beta1 among the cluster's managed fields.
    for (const flag of ["--v=1", "--v=2"]) {
      project.program(program("ub22", flag));
      await project.up();
    }
    const { managedFields } = (await api.get()).metadata;
    expect(managedFields).toContainEqual(
      expect.objectContaining({ operation: "Apply", apiVersion: "cluster.x-k8s.io/v1beta1" }),
    );

    await stopServingV1beta1(client);
    await eventually(
      () => old.send("GET", "clusters/dev"),
      ({ status }) => expect(status).toBe(404),
    );
    rmSync(join(project.folder, "node_modules"), { recursive: true });
    installPacked(project.folder);
    expect(await previewedSteps(project)).toEqual({});
    await project.refresh("--expect-no-changes");

    const machines = async (): Promise<string[]> =>
      (await api.get("machines")).items.flatMap(({ metadata }: any) =>
        metadata.deletionTimestamp ? [] : metadata.name,
      );
    const before = await machines();
    project.program(program("ub24", "--v=3"));
    await project.up();
    const after = await machines();
    expect([before.length, after.length, after.filter((name) => before.includes(name))]).toEqual([2, 2, []]);
    await project.refresh("--expect-no-changes");
    await project.destroy();
    expect((await api.get("clusters")).items).toEqual([]);
  } finally {
    project?.close();
    client.close();
    await stop();
  }
});
