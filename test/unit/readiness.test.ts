import { machineSchema } from "../../src/capi/api/machine";
import { v1beta1 } from "../../src/capi/api/v1beta1";
import { v1beta2 } from "../../src/capi/api/v1beta2";
import type { Live } from "../../src/capi/model/cluster";
import { type Machine, withServer } from "../../src/capi/model/machine";
import { progressOf, readiness } from "../../src/capi/model/readiness";
import { describeCounts } from "../../src/capi/model/readiness/deployments";
import type { Goal } from "../../src/capi/model/readiness/goal";
import { awaitedMachines, deadEnds, progressKey, wayOut } from "../../src/capi/model/readiness/stall";
import { describeMachine, isStuck, stallCauses } from "../../src/capi/model/stalls";
import { describeWait } from "../../src/core/wait";
import { classOf } from "../support/class-plan";

/** Desired, existing, up to date and available. */
type Counts = [number, number, number, number];
const countsOf = ([desired, existing, upToDate, available]: Counts) => ({ desired, existing, upToDate, available });
const goal: Goal = { waitFor: "workers", pools: ["a"], generation: 2 };
const reconciled = { type: "TopologyReconciled", status: "True", observedGeneration: 2 };

function liveWith(counts: Counts, { pool = {}, deployment = {}, status = {} } = {}): Live {
  const pools = [{ name: "a", replicas: counts[0], ...pool }];
  return {
    cluster: {
      metadata: { name: "dev", uid: "1" },
      topology: { version: "1.33.2", pools },
      status: { phase: "Provisioned", controlPlaneUp: true, conditions: [], topologyReconciled: reconciled, ...status },
    },
    deployments: [{ metadata: {}, pool: "a", counts: countsOf(counts), observed: true, ...deployment }],
  } as any;
}

const machine = (more: Partial<Machine> = {}, name = "m"): Machine => ({
  metadata: { name, uid: name },
  ...{ pool: "a", controlPlane: false, stage: "failed", upToDate: true, version: "1.33.2", since: 0, ...more },
});

function said(live: Live, more: Partial<Goal> = {}): string {
  const status = readiness(live, { ...goal, ...more }, true);
  return status.state === "waiting" ? describeWait(status) : status.state;
}

describe("what is left", () => {
  test.each<[Counts, string]>([
    [[2, 0, 0, 0], "0 of 2 machines ready"],
    [[2, 2, 2, 1], "1 of 2 machines ready"],
    [[2, 3, 2, 3], "1 old machine to drain"],
    [[2, 3, 3, 3], "1 machine to drain"],
    [[2, 3, 3, 2], "1 machine to drain"],
    [[2, 3, 3, 1], "1 machine not ready, 1 machine to drain"],
    [[1, 2, 1, 1], "1 machine not ready, 1 old machine to drain"],
    [[2, 2, 0, 2], "2 new machines to create, 2 old machines to drain"],
    [[0, 1, 1, 0], "1 machine to drain"],
  ])("%j", (counts, text) => expect(said(liveWith(counts))).toBe(`pool "a" is not ready: ${text}`));

  test("no counts read as done, or as more than done", () => {
    for (let n = 0; n < 4 ** 4; n++) {
      const counts = [0, 2, 4, 6].map((shift) => (n >> shift) & 3) as Counts;
      const [, ready = 0, size = 1] = /(\d+) of (\d+)/.exec(describeCounts(countsOf(counts), counts[0])) ?? [];
      expect(Number(ready)).toBeLessThan(Number(size));
      expect(progressOf(liveWith(counts), ["a"])).not.toMatch(/1\/0|2\/[01]|3\/[012]/);
    }
  });

  test("counts of an earlier spec are not shown as progress", () => {
    const live = liveWith([2, 2, 2, 2], { deployment: { observed: false } });
    expect([progressOf(live, ["a"]), said(live)]).toEqual([
      "Provisioned",
      'pool "a" is not ready: the change has not reached its machines yet',
    ]);
    expect(said(liveWith([2, 2, 2, 2]))).toBe("ready");
  });

  test("a spec that has changed since our write must have reached the pools too", () => {
    const live = liveWith([2, 2, 2, 2]);
    live.cluster.metadata.generation = 3;
    expect(said(live)).toBe("the spec has not reached the pools");
  });

  test("during an upgrade the pool that is rolling comes first, with its counts", () => {
    const live = liveWith([2, 3, 1, 2]);
    live.cluster.status.topologyReconciled = {
      type: "TopologyReconciled",
      status: "False",
      reason: "ClusterUpgrading",
    };
    expect(said(live)).toMatch(/^pool "a" is not ready: .*2 old machines to drain/);
  });

  test("a removed pool gives the server's reason, unless its machines are named", () => {
    const live = liveWith([1, 1, 1, 0], { pool: { name: "b" }, deployment: { trouble: "a budget" } });
    const removal = { pools: [], removed: ["a"] };
    expect(said(live, removal)).toBe('pool "a" is not gone: 1 machine to drain; a budget');
    expect(said(live, { ...removal, countsOnly: true })).toBe('pool "a" is not gone: 1 machine to drain');
  });

  test("a count is progress, and a message is not", () => {
    const key = progressKey(liveWith([2, 2, 2, 1]));
    expect(progressKey(liveWith([2, 2, 2, 1], { deployment: { trouble: "for 5m" } }))).toBe(key);
    expect(progressKey(liveWith([2, 2, 2, 2]))).not.toBe(key);
  });
});

describe("a failed machine ends a wait", () => {
  const booting: Counts = [2, 2, 2, 1];
  const rolling: Counts = [2, 3, 1, 2];
  const autoscaled = (min: number) => ({ pool: { replicas: undefined, autoscale: { min, max: 9 } } });
  const topology = (more: object) => ({ status: { topologyReconciled: { ...reconciled, ...more } } });
  const ofControlPlane = { pool: "", controlPlane: true };
  const down = liveWith(booting, { status: { controlPlaneUp: false } });
  const worker = liveWith(booting, { pool: { class: "worker" } });
  const healthCheck = { nodeStartupTimeout: "10m" };
  function checkedByClass(live: Live, part: "pool" | "control plane"): Live {
    const known = classOf([]);
    (part === "pool" ? known.pools[0]! : known.controlPlane).defaults = { healthCheck };
    return { ...live, class: known };
  }
  const checkedControlPlane = structuredClone(down);
  checkedControlPlane.cluster.topology.controlPlane = { healthCheck };

  test.each<[string, boolean, Live, Partial<Machine>?, Partial<Goal>?]>([
    ["in a new pool", true, liveWith(booting)],
    ["in a roll", true, liveWith(rolling)],
    ["in an autoscaled pool at its minimum", true, liveWith(booting, autoscaled(2))],
    ["in a roll of an autoscaled pool", true, liveWith(rolling, autoscaled(1))],
    ["in a control plane that is down", true, liveWith(booting, { status: { controlPlaneUp: false } }), ofControlPlane],
    ["unless it is still booting", false, liveWith(booting), { stage: "provisioning" }],
    ["unless it is old", false, liveWith(rolling), { upToDate: false }],
    ["unless it may be old", false, liveWith(rolling), { upToDate: undefined }],
    ["unless an upgrade will replace it", false, liveWith(booting), { version: "1.32.0" }],
    ["unless the autoscaler may take it back", false, liveWith(booting, autoscaled(1))],
    ["unless a health check will replace it", false, liveWith(booting, { pool: { healthCheck: {} } })],
    ["unless its class's health check will", false, checkedByClass(worker, "pool")],
    ["unless the control plane's health check will", false, checkedControlPlane, ofControlPlane],
    ["unless the control plane's class has one", false, checkedByClass(down, "control plane"), ofControlPlane],
    ["in a pool whose class checks only the control plane", true, checkedByClass(worker, "control plane")],
    ["in a control plane whose class checks only pools", true, checkedByClass(down, "pool"), ofControlPlane],
    ["unless the write has not reached the topology", false, liveWith(booting, topology({ observedGeneration: 1 }))],
    ["unless the topology failed", false, liveWith(booting, topology({ reason: "ReconcileFailed" }))],
    ["unless the write has not reached its pool", false, liveWith(booting, { deployment: { observed: false } })],
    ["unless its pool is not awaited", false, liveWith(booting), {}, { pools: [] }],
    ["unless no worker is awaited", false, liveWith(booting), {}, { waitFor: "provisioned" }],
    ["unless the control plane works without it", false, liveWith(booting), ofControlPlane],
  ])("%s", (...[_title, ends, live, more, other]) => {
    expect(deadEnds(live, { ...goal, ...other }, [machine(more)])).toHaveLength(Number(ends));
  });

  test("another pool's machine is named only where totals are all that shows", () => {
    const [live, machines] = [liveWith(booting), [machine({ pool: "b" })]];
    expect(awaitedMachines(live, goal, machines)).toEqual([]);
    expect(awaitedMachines({ ...live, deployments: [] }, goal, machines)).toEqual(machines);
  });

  test("a rollback is offered for an update, but not for a create or an upgrade", () => {
    const old = machine({ stage: "running", node: "n", version: "1.32.0" }, "old");
    expect(wayOut([machine()], "--namespace ns", true)).toMatch(/`pcdk machine replace m --namespace ns`\. Reverting/);
    expect(wayOut([machine()], "ns", false)).not.toContain("Reverting");
    expect(wayOut([machine(), old], "--namespace ns", true)).toMatch(/ m --namespace ns`\.$/);
  });
});

describe("a machine's stage", () => {
  const [created, later] = ["2027-01-01T00:00:00Z", "2027-01-01T00:04:00Z"];
  const now = Date.parse("2027-01-01T00:12:30Z");
  const is = (type: string, status: string, message = "", reason = "") =>
    ({ type, status, message, reason, lastTransitionTime: later }) as const;
  const joined = { bootstrapped: true, provisioned: true, nodeRef: { name: "n" } };

  function read(api: typeof v1beta1, { deleted, bootstrapped, provisioned, failureMessage, conditions, ...rest }: any) {
    const initialization = { bootstrapDataSecretCreated: bootstrapped, infrastructureProvisioned: provisioned };
    const status =
      api === v1beta1
        ? { bootstrapReady: bootstrapped, infrastructureReady: provisioned, failureMessage, v1beta2: { conditions } }
        : { initialization, conditions, deprecated: { v1beta1: { failureMessage } } };
    const metadata = { name: "m", uid: "1", creationTimestamp: created, deletionTimestamp: deleted && later };
    return { ...machineSchema(api).parse({ metadata, spec: {}, status: { ...status, ...rest } }), pool: "" };
  }

  test.each<[string, object]>([
    ["has been waiting for bootstrap data for 12m", {}],
    [
      "has been provisioning for 12m: no image",
      { bootstrapped: true, conditions: [is("InfrastructureReady", "False", "no image")] },
    ],
    ["has failed (created 12m ago), and is never retried: gone", { ...joined, failureMessage: "gone" }],
    [
      "has failed (created 12m ago), and is never retried: quota",
      { conditions: [is("InfrastructureReady", "False", "quota", "InstanceStateError")] },
    ],
    ["has been waiting for its Node for 8m", { provisioned: true, conditions: [is("InfrastructureReady", "True")] }],
    [
      "has been not ready for 8m: Node.Ready: no CNI; disk",
      { ...joined, conditions: [is("NodeHealthy", "False", "* Node.Ready:\n  * no CNI\n* disk")] },
    ],
    [
      "has been not ready for 8m: a gate",
      { ...joined, conditions: [is("NodeHealthy", "True"), is("Ready", "False", "a gate")] },
    ],
    ["has been running for 8m", { ...joined, conditions: [is("Ready", "True")] }],
    [
      "has been draining for 8m: a pod",
      { deleted: true, conditions: [is("Deleting", "True", "a pod", "DrainingNode")] },
    ],
    ["has been draining for 8m: a pod", { deleted: true, conditions: [is("DrainingSucceeded", "False", "a pod")] }],
    [
      "has been deleting for 8m: a volume",
      { deleted: true, failureMessage: "gone", conditions: [is("Deleting", "True", "a volume")] },
    ],
  ])("%s", (text, status) => {
    for (const api of [v1beta1, v1beta2]) expect(describeMachine(read(api, status), now)).toBe(`machine "m" ${text}`);
  });

  test("the deepest cause wins, and a server does not fail a machine that is going", () => {
    const server = { metadata: { name: "m", uid: "2" }, failed: true, cause: "provider" };
    const booting = machine({ stage: "provisioning", cause: "machine" });
    expect(withServer(booting, undefined)).toMatchObject({ stage: "provisioning", cause: "machine" });
    expect(withServer(booting, server)).toMatchObject({ stage: "failed", cause: "provider" });
    expect(withServer(booting, undefined, "nova")).toMatchObject({ stage: "failed", cause: "nova" });
    expect(withServer(machine({ stage: "deleting" }), server).stage).toBe("deleting");
  });

  test("stuck is failed, or ten minutes in a stage other than running", () => {
    const stuckAt = (stage: Machine["stage"]) => [0, 600_000].map((time) => isStuck(machine({ stage }), time));
    expect([stuckAt("failed"), stuckAt("draining"), stuckAt("running")].join(" ")).toBe(
      "true,true false,true false,false",
    );
  });

  test("one pool's many machines do not crowd out another's", () => {
    const many = Array.from({ length: 9 }, (_, n) => machine({}, `a${n}`));
    const lines = stallCauses([...many, machine({ pool: "b", stage: "draining" }, "b0")], 0);
    expect(lines.map((line) => /"(\w+)"|\d+ more/.exec(line)![0]).join(" ")).toBe('"a0" "b0" "a1" "a2" "a3" 5 more');
  });
});
