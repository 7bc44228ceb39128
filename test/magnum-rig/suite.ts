import { readFileSync } from "node:fs";
import { launchMagnum, type MagnumRig } from "./launch";
import { openTenant, type Tenant } from "./tenant";

/** Runs the servers for one test file. PCDK_MAGNUM_RIG may name a JSON file with the address of running ones. */
export function useMagnum() {
  const running = process.env.PCDK_MAGNUM_RIG;
  let rig: MagnumRig & { stop?(): Promise<void> };
  beforeAll(async () => {
    rig = running ? JSON.parse(readFileSync(running, "utf8")) : await launchMagnum();
  });
  afterAll(() => rig?.stop?.());

  const open = () => openTenant(rig);
  function scenario(name: string, run: (tenant: Tenant, rig: MagnumRig) => Promise<void>) {
    test.concurrent(name, async () => {
      const tenant = await open();
      await run(tenant, rig).finally(tenant.close);
    });
  }
  return { open, scenario };
}
