import { secondsOf } from "../duration";
import { timestamp, type Condition } from "../objects";
import type { Stall } from "../options";
import { isPermanent, type ServerRequest } from "./cloud";
import { machineObject, openStackObjects, type MachineSet, type MachineState } from "./machine-objects";
import { generateName, poolLabel, type MachineTemplate } from "./pool-spec";
import { findStall, hasCome, type World } from "./world";

const lastStage = "WaitingForInfrastructureDeletion";
const quotaExceeded = "Quota exceeded for cores: Requested 4, but already used 200 of 200 cores";
const blockedPod =
  "Pod default/web-0: cannot evict pod as it would violate the pod's disruption budget. " +
  "The disruption budget web needs 1 healthy pods and has 1 currently";

/** One worker Machine, with the server or host behind it. */
export class Machine {
  readonly name: string;
  readonly createdAt = Date.now();
  upToDate = true;
  available = false;
  /** The `Ready` condition, as it was last published. */
  readiness?: Condition;
  private readonly state: MachineState;
  private joinedAt?: number;
  private host?: string;
  private requested = false;
  private published = "";

  constructor(
    private readonly world: World,
    readonly set: MachineSet,
  ) {
    this.name = generateName(set.name);
    this.state = { name: this.name, booted: false, joined: false };
  }

  /** The stored object has the last word, since a user can delete it too. */
  get deleting(): boolean {
    return this.world.machines.get(this.name)?.metadata.deletionTimestamp !== undefined;
  }

  get hasNode(): boolean {
    return this.state.joined;
  }

  get healthy(): boolean {
    return this.hasNode && !this.deleting;
  }

  private get template(): MachineTemplate {
    return this.set.template;
  }

  /** Boots, or goes on with its deletion. Returns false once it is gone. */
  step(): boolean {
    if (this.state.deletion?.reason === lastStage) {
      this.remove();
      return false;
    }
    if (!this.deleting && !this.hasNode) this.boot();
    return true;
  }

  /** Whether its Node has been ready for `minReadySeconds`. */
  hasBeenReady(seconds = 0): boolean {
    return this.joinedAt !== undefined && this.hasCome(this.joinedAt + seconds * 1000);
  }

  startDeleting(): void {
    const stored = this.world.machines.get(this.name);
    if (!stored || this.deleting) return;
    const { generation = 0 } = stored.metadata;
    const metadata = { ...stored.metadata, deletionTimestamp: timestamp(), generation: generation + 1 };
    this.world.machines.put({ ...stored, metadata });
  }

  remove(): void {
    const { world, name } = this;
    if (this.host) world.hosts.release(this.host);
    if (this.set.server) world.settings.cloud?.deleteServer(name);
    for (const store of [world.openStackServers, world.openStackMachines, world.machines]) store.delete(name);
  }

  /** Stores the Machine and the OpenStack provider's objects, and says whether they changed. */
  publish(outdated: string[]): boolean {
    const { world, set, name, state } = this;
    if (this.deleting) state.deletion = this.deletionStage();
    const { hasV1beta2 } = world.settings.versions;
    const view = { ...state, set, outdated, hasV1beta2, available: hasV1beta2 ? this.available : this.healthy };
    const signature = JSON.stringify(view);
    if (signature === this.published) return false;
    this.published = signature;

    const { object, readiness } = machineObject(view, world.machines.get(name));
    this.readiness = readiness;
    const stored = world.machines.put(object);
    if (!set.server) return true;
    const { machine, server } = openStackObjects(view, stored, world);
    world.openStackMachines.put(machine);
    world.openStackServers.put(server);
    return true;
  }

  private boot(): void {
    const { world, state } = this;
    const { server } = this.set;
    if (server && !this.requested) this.requestServer(server);
    if (state.failure || world.machinesHeld || this.stall("neverBoots")) return;
    if (!server) this.host ??= world.hosts.take(this.template.spec.clusterName);
    state.booted = server !== undefined || this.host !== undefined;
    state.joined = state.booted && !this.stall("neverJoins");
    if (state.joined) this.joinedAt = Date.now();
  }

  private requestServer(server: Omit<ServerRequest, "name">): void {
    const { name, state, world } = this;
    const [refused, unplaced] = [this.stall("refused"), this.stall("noValidHost")];
    const fault = unplaced && (unplaced.message ?? "No valid host was found. ");
    state.failure = refused
      ? { reason: "InstanceCreateFailed", message: refused.message ?? quotaExceeded }
      : world.settings.cloud?.createServer({ ...server, name, fault });
    if (fault) state.failure ??= { reason: "InstanceStateError", message: fault };
    this.requested = !state.failure || isPermanent(state.failure);
  }

  /** The first thing that the deletion waits for. A drain that nothing blocks takes no time. */
  private deletionStage(): MachineState["deletion"] {
    const { metadata, spec } = this.template;
    const annotations = Object.keys(metadata.annotations ?? {});
    const hookStage = (phase: string, reason: string): MachineState["deletion"] => {
      const hooks = annotations.filter((key) => key.startsWith(`${phase}.delete.hook.machine.cluster.x-k8s.io`));
      return hooks.length
        ? { reason, message: `Waiting for ${phase} hooks to succeed (hooks: ${hooks.join(",")})` }
        : undefined;
    };
    const drainStage = (): MachineState["deletion"] => {
      if (annotations.includes("machine.cluster.x-k8s.io/exclude-node-draining")) return undefined;
      const start = (this.state.nodeDrainStartTime ??= timestamp());
      const blocked = this.stall("blockedDrain");
      const timeout = secondsOf(spec.nodeDrainTimeout ?? "0");
      if (!blocked || (timeout > 0 && this.hasCome(Date.parse(start) + timeout * 1000))) return undefined;
      const message = `Drain not completed yet (started at ${start}):\n* ${blocked.message ?? blockedPod}`;
      return { reason: "DrainingNode", message };
    };
    return (
      (this.hasNode ? (hookStage("pre-drain", "WaitingForPreDrainHook") ?? drainStage()) : undefined) ??
      hookStage("pre-terminate", "WaitingForPreTerminateHook") ?? {
        reason: lastStage,
        message: `Waiting for ${spec.infrastructureRef.kind.replace(/Template$/, "")} to be deleted`,
      }
    );
  }

  private hasCome(time: number): boolean {
    return hasCome(this.world, this.template.spec.clusterName, time);
  }

  stall(cause: Stall["cause"]): Stall | undefined {
    const { metadata, spec } = this.template;
    const { imageName } = this.set.server ?? {};
    return findStall(this.world, { cause, cluster: spec.clusterName, pool: metadata.labels[poolLabel], imageName });
  }
}
