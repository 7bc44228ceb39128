import { launch } from "./launch";
import type { Simulator, SimulatorOptions } from "./options";

export type { SimulatedOpenStack } from "./openstack/options";
export type { ApiVersion, SimulatedRequest, Simulator, SimulatorOptions, Stall } from "./options";

/** Starts an empty PCD-K on loopback. It keeps the process alive until it is closed. */
export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  return (await launch(options)).simulator;
}
