import { bounds, manifest } from "../contract/api";
import { pcdk } from "../support/pcdk";
import { dev, hideDeployments, scenario } from "../support/scenario";
import { openSimulated } from "../support/simulated";

const pools = [
  { name: "general", replicas: 2 },
  { name: "burst", metadata: bounds(1, 9) },
];

scenario("shows clusters, pools and what each waits for, and only reads", async ({ api, env, platform, tap }) => {
  await api.create(manifest({ pools }));
  await api.settled(3);
  expect(await pcdk(["status"], { env })).toEqual({
    code: 0,
    stderr: "",
    stdout: `NAME            PHASE        VERSION  READY  UP-TO-DATE  STATE
dev             Provisioned  1.33.2   3/3    3           ready
  burst (1..9)                        1/1    1           ready
  general                             2/2    2           ready
`,
  });

  await platform.holdMachines(true);
  await platform.autoscale("dev", "burst", 4);
  await api.until(({ status }) => expect(status.v1beta2.workers.replicas).toBe(6));
  const { stdout } = await pcdk(["status", "dev"], { env });
  expect(stdout).toMatch(/^dev .* 3\/6 .* waiting: pool "burst" is not ready: 1 of 4 machines ready/m);
  expect(stdout).toMatch(/^ {2}burst .* 1\/4 .* waiting\n {2}general .* 2\/2 .* ready$/m);
  expect(tap.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

scenario("--json has the same, and the owning stack", async ({ api, env, stack }) => {
  await stack.up(dev({ pools: { a: { autoscale: { min: 1, max: 2 } } } }));
  expect(JSON.parse((await pcdk(["status", "--json"], { env })).stdout).clusters).toEqual([
    {
      name: "dev",
      uid: (await api.get()).metadata.uid,
      phase: "Provisioned",
      version: "1.33.2",
      endpoint: "https://dev.default-service.k8s.pcd.example.com:443",
      stack: expect.stringMatching(/^\w+\/test$/),
      state: "ready",
      pools: [{ name: "a", desired: 1, ready: 1, upToDate: 1, autoscale: { min: 1, max: 2 }, state: "ready" }],
    },
  ]);
});

scenario("a failure's reason stays one line of plain text", async ({ api, env, platform, tap }) => {
  await api.create(manifest({ pools }));
  await api.settled(3);
  await platform.fail("dev", `\x1b[31mno\nquota for ${env.PCD_TOKEN}`);
  tap.rules.push(hideDeployments);
  expect((await pcdk(["status"], { env })).stdout).toMatch(
    /^dev +Failed .* failed: it is Failed: no quota for \[secret\]$/m,
  );
});

scenario(
  "what the server hides is not called ready",
  async ({ api, env }) => {
    await api.create(manifest({ pools }));
    await api.until(({ status }) => expect(status.phase).toBe("Provisioned"));
    expect((await pcdk(["status"], { env })).stdout).toMatch(
      /^dev .* \?\/\? +\? +unchecked: the server does not show/m,
    );
  },
  () => openSimulated({ documentedOnly: true }),
);

scenario("an empty tenant is no error, but a missing cluster or a refused token is", async ({ env }) => {
  expect(await pcdk(["status"], { env })).toMatchObject({
    code: 0,
    stdout: "",
    stderr: expect.stringMatching(/no clusters/),
  });
  expect(JSON.parse((await pcdk(["status", "--json"], { env })).stdout)).toEqual({ clusters: [] });
  expect(await pcdk(["status", "dev"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no cluster "dev"/),
  });
  const refused = await pcdk(["status"], { env: { ...env, PCD_TOKEN: "an-expired-token" } });
  expect(refused).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/401/) });
});
