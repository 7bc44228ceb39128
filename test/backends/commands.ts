import { KINDS, type ManagedKind } from "../../src/cli/backends";
import { withValue } from "../../src/core/values";
import { reviewOf } from "../support/approval";
import { driftOf, pcdk } from "../support/pcdk";
import { type Clause, targetFlags } from "./subject";

export function commands(clause: Clause) {
  clause("a review has the pool's size on the server, and its cluster's labels", async (subject, stack) => {
    const labelled = (machines: number) => {
      const program = subject.program(machines);
      const row = KINDS[(program.dev!.kind ?? "pcd:Cluster") as ManagedKind];
      const at = row.noun === "cluster" && row.labelsAt;
      if (at) program.dev!.inputs = withValue(program.dev!.inputs, [...at, "env"], "production");
      const labels = at ? expect.objectContaining({ env: "production" }) : null;
      return { program, labels };
    };
    await stack.up(labelled(2).program);
    await subject.scaleOutside(1);
    const { program, labels } = labelled(3);
    const { changes } = reviewOf(stack, program, await stack.preview(program));
    expect(changes.flatMap(({ clusters }) => clusters)).toMatchObject([
      { poolSize: 1, poolSizeFrom: "server", labels, newLabels: labels },
    ]);
  });

  clause(
    "status and drift follow a cluster that is scaled and deleted outside, and only read",
    async (subject, stack) => {
      await stack.up(subject.program(2));
      const { outputs } = stack.state.dev!;
      const status = ["status", "--json", ...targetFlags(stack.state.dev!)];
      subject.tap.requests.length = 0;
      expect(JSON.parse((await pcdk(status, subject)).stdout).clusters).toEqual([
        expect.objectContaining({
          name: "dev",
          uid: outputs.__state.uid,
          stack: "infra/test",
          state: "ready",
          version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
          pools: expect.arrayContaining([expect.objectContaining({ desired: 2, ready: 2, state: "ready" })]),
        }),
      ]);
      expect([await driftOf(stack), await driftOf(stack, false)]).toEqual([[], []]);
      expect(subject.tap.requests.filter(({ method }) => method !== "GET")).toEqual([]);

      await subject.scaleOutside(1);
      const scaled = [expect.stringMatching(/^dev edited [\w-]+: \w+ 2 -> 1$/)];
      expect([await driftOf(stack), await driftOf(stack, false)]).toEqual([scaled, scaled]);
      await subject.deleteOutside();
      expect(await driftOf(stack)).toContain("dev deleted: the cluster is gone");
    },
  );
}
