import { eventually } from "../contract/api";
import { KUBEADM_CLASS } from "../rig/kubeadm-class";
import { pathOf } from "../rig/names";
import { pcdk } from "../support/pcdk";
import { inFlight, says } from "../support/scenario";
import { timeOutAt } from "../support/time-out";
import { onTenant, type Tenant } from "./tenant";

// `pcdk machine replace` and the input `paused`, on plain Cluster API and the real KubeadmControlPlane.

const otherThan = (name: string) => expect.stringMatching(`^(?!${name}$).`);

const replace = ({ env, base }: Tenant, name: string | undefined, ...flags: string[]) =>
  pcdk(["machine", "replace", name!, "--backend", "capi", "--namespace", base.namespace, "--yes", ...flags], { env });

const names = async ({ machines }: Tenant, running = true): Promise<string[]> =>
  (await machines()).flatMap(({ metadata, status }) =>
    (status?.phase === "Running") === running ? metadata.name : [],
  );

const refused = (reason: string) => ({ code: 2, stderr: expect.stringContaining(reason) });

const kubeadm = ({ dev }: Tenant, replicas: number, more: object = {}) =>
  dev({ class: KUBEADM_CLASS, controlPlane: { replicas }, ...more });

onTenant("a control plane's machine is replaced, and no second one while the first is missing", async (tenant) => {
  const { stack, platform } = tenant;
  await stack.up(kubeadm(tenant, 3));
  const [one, two, three] = await names(tenant);
  expect(await replace(tenant, one)).toMatchObject({ code: 0, stdout: expect.stringMatching(/2 of 3[^]*replaced by/) });
  expect(await names(tenant)).toEqual(Array(3).fill(otherThan(one!)));

  await platform.holdMachines(true);
  expect(await replace(tenant, two, "--no-wait")).toMatchObject({ code: 0 });
  expect(await replace(tenant, three)).toMatchObject({ code: 2 });
  await eventually(
    () => replace(tenant, three, "--dry-run"),
    (outcome) => expect(outcome).toMatchObject(refused("gets no new machine until")),
  );
  await platform.holdMachines(false);
  await eventually(
    () => names(tenant),
    (running) => expect([running.length, running.includes(three!)]).toEqual([3, true]),
  );
});

onTenant("a control plane keeps its only machine, also in a roll, and the stuck new one may go", async (tenant) => {
  const { stack, platform } = tenant;
  await stack.up(kubeadm(tenant, 1));
  const [only] = await names(tenant);
  expect(await replace(tenant, only)).toMatchObject(refused("only machine"));

  await platform.holdMachines(true);
  const variables = { controlPlaneFlavor: "large" };
  await timeOutAt(stack, kubeadm(tenant, 1, { variables }), /the control plane is not ready: 1 machine not ready/);
  expect(await replace(tenant, only)).toMatchObject(refused("no healthy machine would be left"));
  const [stuck] = await names(tenant, false);
  expect(await replace(tenant, stuck, "--no-wait")).toMatchObject({ code: 0 });
  await eventually(
    () => names(tenant, false),
    (booting) => expect(booting).toEqual([otherThan(stuck!)]),
  );

  // The end of a pause does not wake the Machine controller, so the machine's server must come up after it.
  await tenant.waitUntil(async () => (await tenant.machines()).some(({ status }) => status?.phase === "Provisioning"));
  await stack.up(kubeadm(tenant, 1, { variables, paused: true }));
  await tenant.waitUntil(async () => {
    const [{ status }] = await tenant.client.list(tenant.path("kubeadmcontrolplanes"));
    return status.conditions.some(({ type, status }: any) => type === "Paused" && status === "True");
  });
  const resuming = inFlight(stack.up(kubeadm(tenant, 1, { variables })));
  await says(stack, "1 machine not ready");
  await platform.holdMachines(false);
  const { changes } = await resuming.done;
  expect(changes).toContainEqual(expect.objectContaining({ action: "resume", effect: "rolls" }));
  expect([await names(tenant), await names(tenant, false)]).toEqual([[otherThan(only!)], []]);
});

onTenant("a worker whose kubelet has stopped may go, and its healthy neighbour may not", async (tenant) => {
  const { stack, dev, client } = tenant;
  await stack.up(dev({ pools: { a: { class: "default-worker", replicas: 2 } } }));
  const [sick, healthy] = await tenant.machines();
  const conditions = [{ type: "Ready", status: "Unknown", reason: "NodeStatusUnknown" }];
  await client.call("PATCH", `${pathOf("nodes", sick.status.nodeRef)}/status`, { status: { conditions } });
  await eventually(
    () => replace(tenant, healthy.metadata.name, "--dry-run"),
    (outcome) => expect(outcome).toMatchObject(refused(`"${sick.metadata.name}" is not ready`)),
  );
  expect(await replace(tenant, sick.metadata.name)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 of 2 machines ready, as it has now"),
  });
  expect(await names(tenant)).toEqual(Array(2).fill(otherThan(sick.metadata.name)));
});
