import { endToEnd } from "../support/end-to-end";
import { lifecycle } from "../support/lifecycle";

for (const [title, options, versions] of [
  [
    "the oldest SDK of the peer range, under a CLI that hands providers no stack config",
    { sdk: "oldest-sdk", cli: "old-pulumi" },
    /^3\.216\./,
  ],
  ["the newest SDK, on Node.js 24", { sdk: "newest-sdk", node: "node-24" }, /^3\.279\.\d+ v24\./],
] as const) {
  endToEnd(
    `a cluster goes through its life on ${title}`,
    async (run) => {
      const script = '`${require("@pulumi/pulumi/package.json").version} ${process.version}`';
      expect((await run.project.start("node", ["--print", script]).done).output).toMatch(versions);
      await lifecycle(run);
    },
    options,
  );
}
