import { conditionOf, eventually, workerNode } from "../contract/api";
import { pathOf } from "../rig/names";
import { pcdk } from "../support/pcdk";
import { realServers } from "../support/platform";
import {
  BASE,
  dev,
  hideDeployments,
  inFlight,
  onControllers,
  says,
  type Scenario,
  scenario,
} from "../support/scenario";
import { openSimulated } from "../support/simulated";
import { failure } from "../support/stack";
import { onlyIf } from "../support/suite";
import { timeOutAt } from "../support/time-out";
import { always } from "../support/wiretap";

const pools = { a: { replicas: 1 } };
const newImage = (more = {}) => dev({ pools, workerNode: { ...workerNode, imageName: "ub24" }, ...more });
const impatient = ({ stack }: Scenario, more = {}) => (stack.environment.timing = { stall: 300, ...more });
const hide = (plural: string) => always(({ path }) => path.endsWith(`/${plural}`), { status: 403, body: "Forbidden" });
const names = async ({ platform }: Scenario, test: (machine: any) => boolean = () => true) =>
  (await platform.machines("dev")).filter(test).map(({ name }) => name);

onControllers("machines that never boot are named in the progress and in the timeout, for every pool", async (s) => {
  const both = { pools: { ...pools, b: { replicas: 1 } } };
  await s.stack.up(dev(both));
  await s.platform.holdMachines(true);
  impatient(s);
  // The counts of a MachineDeployment follow its Machines by a moment.
  const left = "1 machine not ready, 1 old machine to drain";
  const stuck = new RegExp(
    `: ${left}\\. Also, pool "b" is not ready: ${left}; machine "dev-\\S+" of pool "." has been provisioning`,
  );
  const message = await timeOutAt(s.stack, newImage(both), stuck);
  const fresh = await names(s, ({ ready }) => !ready);
  expect(fresh).toHaveLength(2);
  for (const name of fresh) {
    expect(message).toMatch(new RegExp(`^- machine "${name}" of pool "." has been provisioning for \\d.*: .+`, "m"));
  }
  expect(message).toMatch(
    /pool "a" is not ready after 60m: 1 machine not ready, 1 old machine to drain\. Also, pool "b"/,
  );
  expect(message).toContain("Reverting the program and running `pulumi up` rolls back.");
  await s.platform.holdMachines(false);
  await s.stack.up(dev(both));
  expect(await names(s, ({ ready, imageName }) => ready && imageName === "ub22")).toHaveLength(2);
});

onControllers("a removed pool that cannot drain names the pod and its disruption budget", async (s) => {
  await s.stack.up(dev({ pools }));
  await s.platform.blockDrains("dev");
  const [name] = await names(s);
  impatient(s);
  const message = await timeOutAt(s.stack, dev(), /has been draining for .*disruption budget/);
  expect(message.split("\n").slice(0, 3)).toEqual([
    'cluster "dev": pool "a" is not gone after 60m: 1 machine to drain',
    expect.stringMatching(`^- machine "${name}" of pool "a" has been draining for .*Pod \\S+/web-.*budget web needs 1`),
    expect.stringContaining("relax its disruption budget"),
  ]);
  expect(message).not.toContain("Reverting");

  s.tap.rules.push(hide("machines"));
  expect(await timeOutAt(s.stack, dev(), /DrainingNode/)).toMatch(
    new RegExp(`1 machine to drain; .*${name}.*DrainingNode`),
  );
});

const onRealControllers = onlyIf(realServers, "the simulator cannot stage it", onControllers);

onRealControllers("a provider's terminal failure ends the wait, and a new Machine heals it", async (s) => {
  await s.platform.holdMachines(true);
  impatient(s);
  const up = inFlight(s.stack.up(dev({ pools })));
  await says(s.stack, /has been provisioning/);
  const [name] = await names(s);
  const { endpoint, namespace, token } = s.platform;
  await fetch(endpoint + pathOf("pretendmachines", { namespace, name }), {
    method: "PATCH",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/merge-patch+json" },
    body: JSON.stringify({ status: { failureReason: "CreateError", failureMessage: "no room" } }),
  });
  expect(await failure(up.done)).toMatch(new RegExp(`will not help.*\\n- machine "${name}" .* has failed .*no room`));
  await s.api.send("DELETE", `machines/${name}`);
  await s.platform.holdMachines(false);
  await s.stack.up(dev({ pools }));
  expect(await names(s, ({ ready }) => ready)).toEqual([expect.not.stringMatching(name!)]);
});

// The simulator deletes a cluster's machines at once.
onRealControllers("a cluster's delete that times out names the machine that holds it", async (s) => {
  const annotations = { "pre-terminate.delete.hook.machine.cluster.x-k8s.io/backup": "" };
  await s.stack.up(dev({ pools: { a: { replicas: 1, annotations } }, timeouts: { delete: "1s" } }));
  const [name] = await names(s);
  await s.api.send("DELETE", "clusters/dev");
  await eventually(
    () => s.api.get(`machines/${name}`),
    (machine) => expect(conditionOf(machine, "Deleting").message).toContain("/backup"),
  );
  const message = await failure(s.stack.destroy());
  await s.api.send("PATCH", `machines/${name}`, { metadata: { annotations: null } }, "application/merge-patch+json");
  expect(message).toMatch(new RegExp(`not gone after 1s.*\\n- machine "${name}" .* deleting for .*/backup`));
});

// The rest need the OpenStack provider's objects or a failing patch, which only the simulator has.
const simulated = (name: string, run: (s: Scenario) => Promise<void>, options = {}) =>
  scenario(name, run, () => openSimulated(options));

for (const version of ["v1beta1", "v1beta2"]) {
  for (const hidden of [[], [hideDeployments]]) {
    simulated(
      `a refused server ends the wait, and a new Machine heals it (${version}${hidden.length ? ", totals only" : ""})`,
      async (s) => {
        s.tap.rules.push(...hidden);
        impatient(s);
        await s.platform.stall!([{ cause: "refused" }]);
        const message = await failure(s.stack.up(dev({ pools })));
        const [name] = await names(s);
        expect(message.split("\n")).toEqual([
          expect.stringMatching(/not ready, and waiting will not help: 0 of 1 machines ready(, over all pools)?$/),
          expect.stringMatching(`^- machine "${name}" of pool "a" has failed .*: Quota exceeded for cores`),
          expect.stringMatching(`\`pcdk machine replace ${name} --namespace ${s.platform.namespace}\`\\.$`),
          expect.stringContaining("The cluster is kept in the stack"),
        ]);
        await s.platform.stall!([]);
        const advised = /`pcdk (.*?)`/.exec(message)![1]!.split(" ");
        expect(await pcdk([...advised, "--yes", "--no-wait"], { env: s.env })).toMatchObject({ code: 0 });
        s.stack.environment.timing = {};
        await s.stack.up(dev({ pools }));
        expect(await names(s, ({ ready }) => ready)).toHaveLength(1);
      },
      { apiVersions: [version] },
    );
  }
}

simulated("a failed machine does not end the wait if its pool has a health check", async (s) => {
  impatient(s);
  await s.platform.stall!([{ cause: "refused" }]);
  const checked = dev({ pools: { a: { replicas: 1, healthCheck: { nodeStartupTimeout: "48h" } } } });
  expect(await timeOutAt(s.stack, checked, /has failed.*Quota exceeded/)).toContain("pcdk machine replace");
});

simulated("a failed machine does not end the wait if its pool's class has a health check", async (s) => {
  impatient(s);
  await s.platform.stall!([{ cause: "refused" }]);
  const poolClass = { class: "ost-md", machineHealthCheck: { nodeStartupTimeout: "48h" } };
  const body = { metadata: { name: "class", uid: "1" }, spec: { workers: { machineDeployments: [poolClass] } } };
  s.tap.rules.push(always(({ path }) => path.includes("/clusterclasses/"), { status: 200, body }));
  expect(await timeOutAt(s.stack, dev({ pools }), /has failed.*Quota exceeded/)).toContain("pcdk machine replace");
});

simulated("a topology that keeps failing ends the wait, and one that recovers does not", async (s) => {
  await s.stack.up(dev({ pools }));
  await s.platform.stall!([{ cause: "topologyError", imageName: "ub24", message: "patch image failed" }]);
  impatient(s, { topologyRetries: 1000 });
  expect(await failure(s.stack.up(newImage()))).toMatch(
    /failed to apply its spec for 1s: .*patch image failed\nReverting/,
  );
  impatient(s);
  const up = inFlight(s.stack.up(newImage()));
  await says(s.stack, /patch image failed/);
  await s.platform.stall!([]);
  await up.done;
});

simulated("what is hidden is said once for all clusters, which share their lists", async (s) => {
  s.tap.rules.push(hide("machines"));
  await s.platform.holdMachines(true);
  const fleet = Object.fromEntries(
    ["x", "y", "z"].map((name) => [name, { inputs: { ...BASE, pools, timeouts: { create: "1s" } } }]),
  );
  s.stack.environment.timing = { poll: 6000 };
  await failure(s.stack.up(fleet));
  expect(s.stack.last.warnings).toEqual([expect.stringContaining("does not show Machines to this login")]);
  expect(s.tap.requests.filter(({ path }) => path.endsWith("/machines"))).toHaveLength(1);
});

simulated("a wait that keeps moving reads no Machine", async (s) => {
  await s.stack.up(dev({ pools: { a: { replicas: 3 } } }));
  await s.stack.up(newImage({ pools: { a: { replicas: 3 } } }));
  await s.stack.destroy();
  expect(s.tap.requests.filter(({ path }) => /(machines|servers)$/.test(path))).toEqual([]);
  expect(s.stack.last.statuses.join()).not.toContain("finalizer");
});

simulated(
  "with OpenStackServers hidden, a refused server looks as if it boots, and a warning says so",
  async (s) => {
    s.tap.rules.push(hide("openstackservers"));
    impatient(s);
    await s.platform.stall!([{ cause: "refused" }]);
    expect(await timeOutAt(s.stack, dev({ pools }), /has been provisioning/)).not.toContain("Quota");
    expect(s.stack.last.warnings).toEqual([expect.stringContaining("does not show OpenStackServers")]);
  },
  { apiVersions: ["v1beta1"] },
);
