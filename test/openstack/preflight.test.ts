import type { Infrastructure } from "../../src/openstack/preflight/demand";
import { MANAGED_SECURITY_GROUPS } from "../../src/openstack/preflight/infrastructure";
import { startSimulator } from "../../src/simulator";
import { type Case, type Limit, nameCase, oddTemplates, quotaCase, seededPick, setQuota } from "../openstack-rig/cases";
import { create } from "../openstack-rig/client";
import { Machines } from "../openstack-rig/machines";
import { addProject, type Project } from "../openstack-rig/seed";
import { attempt, HOUR, preview } from "../openstack-rig/trial";
import { sharedServer } from "../servers/client";
import { dev } from "../support/scenario";
import { Stack } from "../support/stack";

const SEED = Number(process.env.SEED ?? 1);

/** Each row is one project, whose cases follow each other, with the limit that each case is held to. */
const COMPUTE: Limit[] = ["instances", "cores", "ram", "cores", "ram", "cores", "instances", "ram", "cores", "ram"];
const NETWORK: Limit[] = Array.from({ length: 10 }, (_, index) => (index % 2 ? "ports" : "addresses"));
const VOLUME: Limit[] = ["volumes", "gigabytes", "volumes_ssd", "gigabytes___DEFAULT__", "per_volume_gigabytes"];
const SERIES = [COMPUTE, COMPUTE, COMPUTE, COMPUTE, NETWORK, NETWORK, [...VOLUME, ...VOLUME], [...VOLUME, ...VOLUME]];

/** Runs cases in a project of their own, prints a line for each, and holds the preflight to what OpenStack did. */
async function compare(casesOf: (project: Project, machines: Machines) => Iterable<Case>) {
  const project = await addProject(await sharedServer("openstack"));
  const machines = new Machines(project.member);
  const results = [];
  for (const each of casesOf(project, machines)) {
    if (each.limit) await setQuota(project, each.limit);
    const findings = await preview(project, each);
    const { outcome, answer } = await attempt(project, machines, each);
    const said = ["unchecked", "error", "warning"].find((level) => findings.some((finding) => finding.level === level));
    const result = {
      title: each.title,
      outcome,
      said: said ?? "nothing",
      answer,
      findings: findings.map((f) => f.message),
    };
    process.stdout.write(`${JSON.stringify({ ...result, booted: machines.booted })}\n`);
    results.push(result);
    for (const machine of [...machines.of("odd")]) await machines.remove("odd", machine);
  }
  for (const [pool, all] of machines.pools) for (const machine of [...all]) await machines.remove(pool, machine);

  expect(results.filter(({ said }) => said === "unchecked")).toEqual([]);
  expect(results.filter(({ said, outcome }) => said === "error" && outcome !== "refused")).toEqual([]);
  // A shortage that depends on which of two rolls is quicker is not certain, and so is a warning.
  const found = ({ said, findings }: (typeof results)[0]) => said === "error" || /may need/.test(findings.join());
  expect(results.filter((result) => result.outcome === "refused" && !found(result))).toEqual([]);
  return results;
}

describe("the preflight agrees with the real OpenStack", () => {
  test("in a preview and an up with a member's login", async () => {
    const project = await addProject(await sharedServer("openstack"));
    await setQuota(project, { name: "cores", free: 7 });
    const simulator = await startSimulator({ stepMs: 5 });
    const tenant = project.env.OS_PROJECT_NAME;
    const PCD_ENDPOINT = simulator.endpoint.replace("/service/", `/${tenant}/`);
    const env = { ...simulator.env, ...project.env, PCD_ENDPOINT, PCD_NAMESPACE: `pcd-default-${tenant}` };
    const stack = new Stack({ env, timing: { preflight: HOUR } });
    const machines = { network: project.networks.own, workerNode: { flavor: "medium", imageName: "k8s-133" } };
    const program = (replicas: number) => dev({ ...machines, pools: { web: { replicas, failureDomain: "zone-a" } } });
    try {
      expect((await stack.preview(program(3))).warnings).toEqual([]);
      await expect(stack.up(program(4))).rejects.toThrow('pool "web" needs 8 cores at its peak, and 7 of 7 are free');
    } finally {
      await simulator.close();
    }
  });

  test("on security groups and server groups", async () => {
    const project = await addProject(await sharedServer("openstack"));
    const { id, admin, member } = project;
    const machine = nameCase(project, ["a machine", {}]);
    const said = async (infrastructure: Infrastructure) =>
      (await preview(project, machine, { infrastructure })).map(({ level, message }) => `${level}: ${message}`);
    const addSecurityGroup = () =>
      create(member, "neutron", "/v2.0/security-groups", { security_group: { name: "g" } });
    const limitNeutron = (quota: object) => admin("neutron", "PUT", `/v2.0/quotas/${id}`, { quota });
    const addRule = (security_group_id: string) =>
      create(member, "neutron", "/v2.0/security-group-rules", {
        security_group_rule: { security_group_id, direction: "ingress" },
      });

    // With the project's default group there are then two. This Neutron has no default rules, which come with a migration.
    const first = await addSecurityGroup();
    await limitNeutron({ security_group: 4, security_group_rule: 11 });
    expect(await said(MANAGED_SECURITY_GROUPS)).toEqual([]);
    await addRule(first);
    const second = await addSecurityGroup();
    expect(await said(MANAGED_SECURITY_GROUPS)).toEqual([
      expect.stringContaining("warning: it may need 2 security groups, and 1 of 4 is free"),
      expect.stringContaining("warning: it may need 11 security group rules, and 10 of 11 are free"),
    ]);
    await addSecurityGroup();
    await expect(addSecurityGroup()).rejects.toThrow(/^409 .*'security_group'/);
    await limitNeutron({ security_group_rule: 1 });
    await expect(addRule(second)).rejects.toThrow(/^409 .*'security_group_rule'/);

    await admin("nova", "PUT", `/os-quota-sets/${id}`, { quota_set: { server_groups: 1, server_group_members: 1 } });
    const addServerGroup = () =>
      create(member, "nova", "/os-server-groups", { server_group: { name: "g", policies: ["soft-anti-affinity"] } });
    const pool = machine.clusters.flat(2)[0]!;
    pool.serverGroupSize = 1;
    expect(await said({ server_groups: 1 })).toEqual([]);
    const group = await addServerGroup();
    const { images } = await member("glance", "GET", "/v2/images?name=k8s-133");
    const server = { name: "member", flavorRef: "id-small", imageRef: images[0].id, networks: "none" };
    const addMember = () => member("nova", "POST", "/servers", { server, "os:scheduler_hints": { group } });
    await addMember();
    pool.serverGroupSize = 2;
    expect(await said({ server_groups: 1 })).toEqual([
      expect.stringContaining("warning: it may need 1 server group, and 0 of 1 are free"),
      expect.stringContaining('warning: pool "odd" may put 2 servers in one server group, and Nova allows 1'),
    ]);
    await expect(addServerGroup()).rejects.toThrow("too many server groups");
    await expect(addMember()).rejects.toThrow("too many servers in group");
  });

  test("on a classic quota of 0", async () => {
    const [result] = await compare((project) => [
      { ...nameCase(project, ["no cores at all", {}]), limit: { name: "cores", free: 0 } },
    ]);
    expect(result).toMatchObject({ outcome: "refused", said: "error" });
  });

  test.each([0, 1, 2])(
    "on names, part %i",
    async (part) => {
      const results = await compare((project) =>
        oddTemplates(project).flatMap((odd, index) => (index % 3 === part ? [nameCase(project, odd)] : [])),
      );
      expect(results.map(({ outcome }) => outcome)).toEqual(expect.arrayContaining(["finished", "refused"]));
      for (const { title, outcome, answer } of results) {
        expect([title, outcome === "no host"]).toEqual([title, title === "flavor gpu"]);
        if (outcome === "no host") expect(answer).toMatch(/^No valid host was found\./);
      }
    },
    HOUR,
  );

  test(
    "on two unusual choices at once",
    async () => {
      const pick = seededPick(SEED);
      await compare((project) =>
        Array.from({ length: 12 }, () => {
          const [one, other] = [pick(...oddTemplates(project)), pick(...oddTemplates(project))];
          return nameCase(project, [`${one[0]}, and ${other[0]}`, { ...one[1], ...other[1] }]);
        }),
      );
    },
    HOUR,
  );

  test.each([...SERIES.keys()])(
    "on quota, series %i",
    async (series) => {
      const pick = seededPick(SEED * 100 + series);
      const results = await compare(function* (project, machines) {
        for (const limit of SERIES[series]!) yield quotaCase(project, machines, pick, limit);
      });
      expect(results.filter(({ outcome }) => outcome === "no host")).toEqual([]);
    },
    HOUR,
  );
});
