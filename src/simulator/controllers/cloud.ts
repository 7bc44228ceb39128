/** What a machine asks of OpenStack. */
export interface ServerRequest {
  name: string;
  flavor?: string;
  imageName?: string;
  rootVolume?: unknown;
  network?: unknown;
  failureDomain?: string;
  /** Leave the server in `ERROR`, with this as its fault. */
  fault?: string;
}

export interface ServerFailure {
  /** As the OpenStack provider names it. It tries again after the first two, and never after the others. */
  reason: "DependencyFailed" | "PortCreateFailed" | "InstanceCreateFailed" | "InstanceStateError";
  message: string;
}

export interface Cloud {
  createServer(server: ServerRequest): ServerFailure | undefined;
  /** Also called for a server that was never created. */
  deleteServer(name: string): void;
}

export function isPermanent(failure: ServerFailure | undefined): boolean {
  return failure?.reason === "InstanceCreateFailed" || failure?.reason === "InstanceStateError";
}
