import { timeOutAt } from "../support/time-out";
import { onTenant } from "./tenant";

// Up to Cluster API 1.11, the cluster counts as reconciled as soon as its control plane starts to upgrade.
// On 1.14 the rig also has KubeadmControlPlane, so this kind is not in the preferred version of its API group.
onTenant("an upgrade without pools waits for the control plane", async ({ stack, dev, platform, client, path }) => {
  await stack.up(dev());
  await platform.holdMachines(true);
  const next = dev({ version: "1.34.1" });
  await timeOutAt(stack, next, /it runs 1\.33\.2, not 1\.34\.1|Cluster is upgrading/);
  await platform.holdMachines(false);
  expect((await stack.up(next)).warnings).toEqual([]);
  expect(await client.list(path("pretendcontrolplanes"))).toMatchObject([{ status: { version: "v1.34.1" } }]);
});
