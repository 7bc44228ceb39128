import { keysOf, mapValues } from "../../src/core/values";
import { declaredBy, exportOf, pcdk } from "./pcdk";
import { Project } from "./project";
import type { Stack } from "./stack";
import type { Wiretap } from "./wiretap";

/**
 * Imports clusters into a new stack, proves that this only reads and leaves no diff, and returns what was printed.
 * A stack among the arguments is the one that owns the cluster, whose state the command is given.
 */
export async function importInto(stack: Stack, tap: Wiretap | undefined, ...given: (string | Stack)[]) {
  const owner = given.find((argument) => typeof argument !== "string");
  const args = given.flatMap((argument) => (typeof argument === "string" ? argument : ["--state", "-"]));
  const input = owner && exportOf(owner, false);
  const seen = tap?.requests.length;
  const { code, stdout, stderr } = await pcdk(["import", ...args], { env: stack.environment.env as never, input });
  expect({ code, stderr }).toMatchObject({ code: 0 });
  if (tap) expect(tap.requests.slice(seen).filter(({ method }) => method !== "GET")).toEqual([]);
  const declared = declaredBy(stdout);
  const program = mapValues(declared, ({ kind, inputs: { cluster, ...printed } }) => {
    const inputs = { ...printed, waitFor: "none" };
    return {
      kind,
      // What the class of a HyperShift pool makes of its cluster.
      inputs: cluster
        ? () => ({
            ...inputs,
            cluster: cluster.name,
            clusterUid: cluster.inputs.adopt,
            namespace: cluster.inputs.namespace,
          })
        : inputs,
    };
  });
  const { changes } = await stack.up(program);
  expect(changes.map(({ action, effect }) => `${action}, ${effect}`)).toEqual(
    keysOf(program).map(() => "adopt, in place"),
  );
  await stack.refresh();
  expect((await stack.preview(program)).steps).toEqual(mapValues(program, () => "same"));
  const notes = stdout.match(/(?<=^\/\/ Left out: ).*/gm) ?? [];
  for (const note of notes) expect(stderr).toContain(note);
  const inputs = mapValues(declared, ({ inputs: { adopt: _adopt, cluster: _cluster, ...rest } }) => rest);
  return { inputs, notes, stdout, stderr, program };
}

/** The printed program compiles, adopts under the real Pulumi CLI, and then has no diff. */
export async function adoptWithPulumi(typescript: string, env: Record<string, string>) {
  const project = await Project.open({ env });
  try {
    project.write("index.ts", typescript);
    const tsc = ["node_modules/typescript/bin/tsc", "--strict", "--skipLibCheck", "--module", "node16", "index.ts"];
    expect(await project.start(process.execPath, tsc).done).toMatchObject({ code: 0, output: "" });
    await project.up();
    await project.pulumi("preview", "--refresh", "--expect-no-changes");
  } finally {
    project.close();
  }
}
