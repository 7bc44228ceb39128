import { sharedServer } from "../servers/client";
import { inSuite } from "../support/suite";
import type { MagnumRig } from "./launch";
import { type Driver, openTenant, type Tenant } from "./tenant";

export type { Driver };

/** For what must hold on the Helm driver: on its imitation, and on the real one. */
export const HELM: Driver[] = ["helm", "real helm"];

/** The suite that has a driver, and also its server. The real driver needs all of OpenStack. */
const suiteOf = (driver: Driver) => (driver === "real helm" ? "magnum-helm" : "magnum");

/** Opens tenants on servers that start once for the whole run. */
export function useMagnum(driver: Driver = "vexxhost") {
  const rig = () => sharedServer(suiteOf(driver));
  const open = async () => openTenant(await rig(), driver);
  const scenario = inSuite(suiteOf(driver), (name: string, run: (tenant: Tenant, rig: MagnumRig) => Promise<void>) =>
    test.concurrent(name, async () => {
      const tenant = await open();
      await run(tenant, await rig()).finally(tenant.close);
    }),
  );
  return { open, scenario };
}
