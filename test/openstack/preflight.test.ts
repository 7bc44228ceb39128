import { startSimulator } from "../../src/simulator";
import { type Case, type Limit, nameCase, oddTemplates, quotaCase, seededPick, setQuota } from "../openstack-rig/cases";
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
