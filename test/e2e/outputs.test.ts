import { readFileSync } from "node:fs";
import { join } from "node:path";
import { endToEnd } from "../support/end-to-end";

/** Notes what a dependent resource would be given: each output's value, secrecy and dependencies. */
const program = (changed: boolean) => `
  pulumi.runtime.registerStackTransformation(({ type, props }) => {
    if (type.endsWith("pcd:Cluster") && !props.pools) throw new Error("a transformation saw a cluster without inputs");
  });
  const pools = (replicas) => ({ a: { replicas } });
  const clusters = {
    same: new pcd.Cluster("same", { ...base, pools: pools(1) }, { additionalSecretOutputs: ["liveVersion"] }),
    scaled: new pcd.Cluster("scaled", { ...base, pools: pools(${changed ? 2 : 1}) }),
    ...(${changed} && { added: new pcd.Cluster("added", { ...base, pools: pools(1) }) }),
  };
  async function describe(output) {
    const urns = await Promise.all([...(await output.allResources())].map(({ urn }) => urn.promise()));
    const value = (await output.isKnown) ? await output.promise() : "unknown";
    return [value, await output.isSecret, ...new Set(urns.map((urn) => urn.split("::").at(-1)))];
  }
  for (const [name, cluster] of Object.entries(clusters)) {
    for (const output of ["phase", "liveVersion"]) {
      const line = (seen) => JSON.stringify([name + "." + output, seen]) + "\\n";
      describe(cluster[output]).then((seen) => require("fs").appendFileSync("seen", line(seen)));
    }
  }
  exports.whole = clusters.same;`;

for (const cli of ["pulumi", "old-pulumi"] as const) {
  endToEnd(
    `an output that a preview reads on use is as the registration gives it, with ${cli}`,
    async ({ project, declare }) => {
      async function seenBy(run: () => Promise<unknown>) {
        project.write("seen", "");
        await run();
        const lines = readFileSync(join(project.folder, "seen"), "utf8").trim().split("\n");
        return Object.fromEntries(lines.map((line) => JSON.parse(line)));
      }
      declare(program(false));
      const deployed = await seenBy(() => project.up());
      expect(deployed).toMatchObject({
        "same.phase": ["Provisioned", false, "same"],
        "same.liveVersion": [expect.stringMatching(/^1\./), true, "same"],
      });
      expect(await seenBy(() => project.pulumi("preview", "--expect-no-changes"))).toEqual(deployed);

      declare(program(true));
      const changed = {
        "same.phase": deployed["same.phase"],
        "scaled.phase": ["unknown", false, "scaled"],
        "added.phase": ["unknown", false, "added"],
      };
      expect(await seenBy(() => project.pulumi("preview"))).toMatchObject(changed);
      expect(await seenBy(() => project.pulumi("preview", "--target", "**::scaled"))).toMatchObject(changed);
      if (cli === "old-pulumi") return;
      for (const command of ["refresh", "destroy"]) {
        const seen = await seenBy(() => project.pulumi(command, "--preview-only", "--run-program"));
        expect(seen["same.phase"]).toEqual(deployed["same.phase"]);
      }
    },
    { cli },
  );
}
