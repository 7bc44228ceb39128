import { waitUntil } from "../rig/processes";
import { inFlight } from "../support/scenario";
import { onTenant } from "./tenant";

// Up to Cluster API 1.11, the cluster counts as reconciled as soon as its control plane starts to upgrade.
onTenant("an upgrade without pools waits for the control plane", async ({ stack, dev, platform, client, path }) => {
  await stack.up(dev());
  await platform.holdMachines(true);
  const upgrade = inFlight(stack.up(dev({ version: "1.34.1" })));
  const isWaiting = () => stack.last.statuses.some((status) => status.includes("it runs 1.33.2, not 1.34.1"));
  await waitUntil("the upgrade waits, or has ended", async () => isWaiting() || upgrade.ended);
  expect(upgrade.ended).toBe(false);
  await platform.holdMachines(false);
  await upgrade.done;
  expect(await client.list(path("pretendcontrolplanes"))).toMatchObject([{ status: { version: "v1.34.1" } }]);
});
