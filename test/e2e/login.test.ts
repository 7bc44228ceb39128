import { endToEnd } from "../support/end-to-end";
import { BASE } from "../support/scenario";
import { always, startWiretap } from "../support/wiretap";

const SCRIPT = `
const { LocalWorkspace } = require("@pulumi/pulumi/automation");
const pcd = require("pulumi-pcdk");
const program = async () => void (await pcd.getClusters({}));
Promise.all(process.argv.slice(2).map(async (endpoint, index) => {
  const stack = await LocalWorkspace.createStack({ projectName: "inline", stackName: "s" + index, program });
  const config = { "pcd:endpoint": endpoint, "pcd:namespace": "team", "pcd:token": "token-" + index };
  await stack.setAllConfig(Object.fromEntries(Object.entries(config).map(([key, value]) => [key, { value }])));
  await stack.preview();
}));
`;

endToEnd("two inline stacks in one process each send their own token to their own server", async ({ project, env }) => {
  const taps = await Promise.all([0, 1].map(() => startWiretap(env.PCD_ENDPOINT!)));
  try {
    for (const tap of taps) {
      tap.rules.push(
        always(({ path }) => path.includes("/namespaces/"), { status: 200, body: { metadata: {}, items: [] } }),
      );
      tap.rules.push(() => ({ status: 403 }));
    }
    for (const name of Object.keys(env)) delete project.env[name];
    project.write("inline.js", SCRIPT);
    expect(await project.start(process.execPath, ["inline.js", ...taps.map(({ url }) => url)]).done).toMatchObject({
      code: 0,
    });
    const tokens = taps.map(({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))]);
    expect(tokens).toEqual([["Bearer token-0"], ["Bearer token-1"]]);
  } finally {
    await Promise.all(taps.map((tap) => tap.close()));
  }
});

endToEnd("with `main` in a subfolder, a relative path starts at the project's folder", async ({ project, env }) => {
  project.write("Pulumi.yaml", "name: infra\nmain: src/\nruntime: { name: nodejs, options: { typescript: false } }\n");
  project.write("token", env.PCD_TOKEN!);
  project.write("src/token", "another");
  Object.assign(project.env, { PCD_TOKEN: "", PCD_TOKEN_FILE: "token" });
  const inputs = JSON.stringify({ ...BASE, waitFor: "none" });
  project.write(
    "src/index.js",
    `const pcd = require("pulumi-pcdk");
     exports.found = new pcd.Cluster("dev", ${inputs}).name.apply(async (name) => (await pcd.getCluster({ name })).name);`,
  );
  await project.up();
  expect(await project.outputs()).toEqual({ found: "dev" });
});
