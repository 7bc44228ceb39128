import { readFileSync } from "node:fs";
import { Session } from "../../src/core/session";
import { clusterInfo, readKubeconfig } from "../../src/pcd/reads";
import { issueCertificates } from "../rig/certificates";
import { restore } from "../support/outside";
import { scratchFolder } from "../support/project";
import { dev, onControllers, openScenario, scenario } from "../support/scenario";
import { failure, Stack } from "../support/stack";
import { startWiretap } from "../support/wiretap";

// A cluster is its claim, whatever uid and address it has.

const sized = (replicas: number, more = {}) => dev({ pools: { a: { replicas } }, ...more });
const gpuIn = (cluster: string, replicas = 0) => ({ gpu: { kind: "pcd:NodePool", inputs: { cluster, replicas } } });
const RESTORED = expect.stringContaining("restored or moved");
const OWNER = "pulumi-pcdk/owner";

/** The last release recorded no uid. */
function asReleased({ metadata: { annotations } }: any) {
  annotations[OWNER] = JSON.stringify({ ...JSON.parse(annotations[OWNER]), uid: undefined });
}

for (const [writer, edit] of Object.entries({ "this release": undefined, "an earlier release": asReleased })) {
  (edit ? scenario : onControllers)(
    `a restored cluster of ${writer} keeps its id, its pools and its kubeconfig`,
    async ({ stack, api, env }) => {
      await stack.up(sized(1));
      const { id } = stack.state.dev!;
      const team = new Stack({ env }, "team");
      await team.up(gpuIn(id));
      const { uid } = (await restore(api, { edit })).metadata;
      expect(id).not.toContain(uid);

      const own = new Session({ env, stack: { project: "infra", stack: "test" } });
      expect(await readKubeconfig(own, id, undefined).finally(() => own.close())).toContain("clusters");
      for (const each of [stack, team]) {
        expect(await each.refresh()).toMatchObject({ warnings: [RESTORED] });
        expect(await each.refresh()).toMatchObject({ warnings: [] });
      }
      expect([stack.last.steps, team.last.steps, stack.state.dev!.id]).toEqual([{ dev: "same" }, { gpu: "same" }, id]);
      await team.up(gpuIn(id, 1));
      await stack.up(sized(2));

      const foreign = new Session({ env });
      expect(await readKubeconfig(foreign, id, undefined)).toContain("clusters");
      expect((await clusterInfo(foreign, { name: "dev" }).finally(() => foreign.close())).id.split("?")[0]).toBe(
        id.split("?")[0],
      );
      await team.destroy();
      await team.up(gpuIn(id));
      await team.destroy();
      await stack.destroy();
      expect((await api.get()).reason).toBe("NotFound");
    },
  );
}

scenario("a destroy without a refresh deletes a restored cluster", async ({ stack, api }) => {
  await stack.up(dev());
  await restore(api);
  await stack.destroy();
  expect((await api.get()).reason).toBe("NotFound");
});

scenario("whoever adopts a restored cluster gets its first id", async ({ stack, api, env }) => {
  await stack.up(dev());
  const adopt = (await restore(api)).metadata.uid;
  const other = new Stack({ env }, "other");
  await other.up(dev({ adopt }));
  expect(other.state.dev!.id).toBe(stack.state.dev!.id);
  expect((await stack.destroy()).warnings).toEqual([expect.stringContaining("not deleted: it now belongs to")]);
});

scenario("the id of a cluster that was created anew leads nowhere", async ({ stack, env }) => {
  await stack.up(dev());
  const { id } = stack.state.dev!;
  await stack.destroy();
  await stack.up(dev());
  const session = new Session({ env, stack: { project: "infra", stack: "test" } });
  await expect(readKubeconfig(session, id, undefined).finally(() => session.close())).rejects.toThrow();
  expect(await failure(new Stack({ env }).up(gpuIn(id)))).toContain("is gone, or was replaced");
});

scenario(
  "new settings follow a moved cluster, and old ones say that it may have moved",
  async ({ stack, api, env }) => {
    const there = await openScenario();
    try {
      await stack.up(sized(1));
      const { id } = stack.state.dev!;
      await restore(api, { to: there.api });
      const stale = Object.assign(new Stack({ env }), { state: structuredClone(stack.state) });
      expect(await failure(stale.preview(sized(2)))).toContain("may have moved");
      expect((await stale.refresh()).warnings).toEqual([
        expect.stringMatching(/would create a new one.*may have moved/),
      ]);

      stack.environment = { env: there.env };
      expect(await stack.up(sized(2))).toMatchObject({ steps: { dev: "update" }, warnings: [RESTORED] });
      expect([stack.state.dev!.id, (await there.platform.machines("dev")).length]).toEqual([id, 2]);
      stack.environment = { env };
      expect(await failure(stack.refresh())).toContain("was last seen at");
    } finally {
      await there.close();
    }
  },
);

scenario("another server behind the same address is an error", async ({ stack, env, platform }) => {
  const [ours, theirs] = [0, 1].map(() => issueCertificates(scratchFolder()));
  const identity = ({ serving }: typeof ours) => ({
    cert: readFileSync(serving.certFile),
    key: readFileSync(serving.keyFile),
  });
  const tunnel = await startWiretap(platform.endpoint, { serve: identity(ours) });
  const trusting = ({ caFile }: typeof ours) => ({ env: { ...env, PCD_ENDPOINT: tunnel.url, PCD_CA_FILE: caFile } });
  try {
    stack.environment = trusting(ours);
    await stack.up(dev());
    tunnel.present(identity(theirs));
    stack.environment = trusting(theirs);
    // A new CA alone is a rotation.
    const before = structuredClone(stack.state);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });

    stack.state = before;
    const missing = { status: 404, body: { kind: "Status", reason: "NotFound", details: { name: "dev" } } };
    tunnel.rules.push(() => missing);
    for (const command of ["refresh", "destroy"] as const)
      expect(await failure(stack[command]())).toMatch(/has another CA .* stays in the stack/);
    tunnel.rules.length = 0;
    tunnel.present(identity(ours));
    stack.environment = trusting(ours);
    await stack.destroy();
    expect(stack.state).toEqual({});
  } finally {
    await tunnel.close();
  }
});
