import { nameCase } from "../openstack-rig/cases";
import { Machines } from "../openstack-rig/machines";
import { addProject } from "../openstack-rig/seed";
import { attempt, HOUR, preview } from "../openstack-rig/trial";
import { sharedServer } from "../servers/client";

// Registered limits hold for the whole cloud, so the steps follow each other.
test(
  "the preflight agrees with a real Nova that has unified limits",
  async () => {
    const project = await addProject(await sharedServer("openstack-unified-limits"));
    const { admin } = project;
    const machines = new Machines(project.member);
    const { services } = await admin("keystone", "GET", "/services?type=compute");
    const nova = { service_id: services[0].id, region_id: "RegionOne" };
    const register = (resource_name: string, default_limit: number) =>
      admin("keystone", "POST", "/registered_limits", {
        registered_limits: [{ ...nova, resource_name, default_limit }],
      });

    async function oneMore() {
      const growth = nameCase(project, ["one more machine", {}]);
      const existing = machines.of("odd").length;
      Object.assign(growth.clusters.flat(2)[0]!, { existing, desired: existing + 1 });
      const findings = await preview(project, growth);
      const { outcome } = await attempt(project, machines, growth);
      return [outcome, ...findings.map(({ level, message }) => `${level}: ${message}`)];
    }
    const doubt = (limits: string) => expect.stringContaining(`warning: Nova shows a limit of 0 for ${limits},`);

    expect(await oneMore()).toEqual(["refused", doubt("instances, cores and RAM")]);
    await register("servers", 10);
    expect(await oneMore()).toEqual(["finished", doubt("cores and RAM")]);
    expect(await oneMore()).toEqual(["finished"]);

    await register("class:MEMORY_MB", 3 * 2048);
    expect(await oneMore()).toEqual(["finished"]);
    const noRam = expect.stringMatching(/^error: .* needs 2048 MiB of RAM/);
    expect(await oneMore()).toEqual(["refused", noRam]);

    await machines.remove("odd", machines.of("odd")[0]!);
    await register("class:VCPU", 100);
    const limits = [{ ...nova, project_id: project.id, resource_name: "class:VCPU", resource_limit: 0 }];
    await admin("keystone", "POST", "/limits", { limits });
    expect(await oneMore()).toEqual(["refused", expect.stringMatching(/^error: .* 1 core .* 2 of 0 are in use/)]);
  },
  HOUR,
);
