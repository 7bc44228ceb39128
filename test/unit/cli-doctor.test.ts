import { startSimulator } from "../../src/simulator";
import { network, workerNode } from "../contract/api";
import { freePorts } from "../rig/processes";
import { HOST, type Installation, openInstallation, openrcFor, PASSWORD, secondFactor } from "../support/installation";
import { diagnose as doctor, pcdk } from "../support/pcdk";
import { dev } from "../support/scenario";
import { FAST, Stack } from "../support/stack";
import { always } from "../support/wiretap";

describe("the way to an installation", () => {
  let site: Installation;
  beforeAll(async () => void (site = await openInstallation()));
  afterAll(() => site.close());
  const openrc = (more = {}) => openrcFor(site, { OS_REGION_NAME: "r1", ...more });

  test("an openrc file passes each step", async () => {
    const { code, stdout } = await pcdk(["doctor"], { env: openrc() });
    const passed = [...stdout.matchAll(/^pass +(\S+)/gm)].map(([, name]) => name);
    expect([code, passed.slice(0, 8)]).toEqual([
      0,
      ["settings", "proxy", "DNS", "connection", "TLS", "Keystone", "Dex", "namespace"],
    ]);
    expect(stdout).toContain("namespace pcd-default-service");
  });

  test("the first step that fails is named, and nothing after it is tried", async () => {
    const closed = `127.0.0.1:${(await freePorts(1))[0]}`;
    const faults: [string, object][] = [
      ["settings", { OS_PASSWORD: "" }],
      ["settings", { OS_CACERT: "missing.pem" }],
      ["proxy", { HTTPS_PROXY: closed }],
      ["connection", { HTTPS_PROXY: "", PCD_ENDPOINT: closed, PCD_TOKEN: "t" }],
      ["TLS", { OS_CACERT: "" }],
      ["Keystone", { OS_PASSWORD: "wrong" }],
      ["Dex", { PCD_DEX_CONNECTOR: "ldap" }],
      ["namespace", { PCD_TOKEN: "expired" }],
    ];
    for (const [step, env] of faults) {
      const { code, failed, checks } = await doctor(openrc(env));
      expect([code, failed]).toEqual([2, [step]]);
      const after = checks.slice(checks.findIndex(({ name }: any) => name === step) + 1);
      expect(new Set(after.map(({ reached }: any) => reached))).toEqual(new Set([false]));
    }
  });

  test.each(["pcd", "magnum"])("on %s, a second factor is not taken for a wrong password", async (backend) => {
    site.tap.rules.unshift(secondFactor);
    const { checks } = await doctor(openrc(), "--backend", backend).finally(() => site.tap.rules.shift());
    expect(checks.filter(({ status }: any) => status === "fail")).toEqual([
      expect.objectContaining({ name: "Keystone", fix: expect.stringContaining("OS_TOKEN") }),
    ]);
  });

  test("a host without an address fails at DNS", async () => {
    const asked: string[] = [];
    const lookup = (host: string, _options: unknown, done: any) => {
      asked.push(host);
      setImmediate(done, Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: "ENOTFOUND" }));
    };
    const env = { PCD_ENDPOINT: site.tap.url.replace("127.0.0.1", "localhost"), PCD_TOKEN: "t" };
    const { code, stdout } = await pcdk(["doctor"], { env, environment: { lookup, timing: FAST } });
    expect([code, new Set(asked)]).toEqual([2, new Set(["localhost"])]);
    expect(stdout).toMatch(/^fail +DNS +the host has no address: .*ENOTFOUND localhost\n +Check the host's spelling/m);
  });

  test("the JSON has no secret, host or name, and the text no secret or escape sequence", async () => {
    const message = `User "ops@example.com" with ${PASSWORD} and keystone-token \x1b[2Jmay not`;
    const body = { kind: "Status", reason: "Forbidden", message };
    site.tap.rules.unshift(always(({ path }) => path.endsWith("/clusters"), { status: 403, body }));
    const { stdout, checks } = await doctor(openrc());
    const text = (await pcdk(["doctor"], { env: openrc() })).stdout;
    site.tap.rules.shift();
    expect(checks.find(({ name }: any) => name === "namespace")).toMatchObject({
      status: "fail",
      answer: "403 Forbidden",
    });
    for (const word of [PASSWORD, "keystone-token", "id-token", HOST, "example.com", "127.0.0.1", "service"])
      expect(stdout).not.toContain(word);
    expect(text).toContain('User "ops@example.com" with [secret] and [secret] may not');
  });
});

test("a pool whose image is gone, or whose quota is full, could not replace a machine", async () => {
  const openstack = { images: [{ name: workerNode.imageName }], networks: [network], quota: { instances: 2 } };
  const simulator = await startSimulator({ stepMs: 1, openstack });
  const env = simulator.env;
  const replacements = async () => (await pcdk(["doctor"], { env })).stdout.match(/^\w+ +replacement .*/gm);
  try {
    const stack = new Stack({ env: { ...env, PCD_PREFLIGHT: "off" } });
    await stack.up(dev({ pools: { web: { replicas: 1 } } }));
    expect(await replacements()).toEqual([expect.stringMatching(/^pass.*dev\/web/)]);
    const gone = {
      replicas: 0,
      workerNode: { imageName: "deleted" },
      rollingUpdate: { maxSurge: 0, maxUnavailable: 1 },
    };
    await stack.up(dev({ pools: { web: { replicas: 2 }, gone } }));
    expect((await replacements())!.sort()).toEqual([
      expect.stringMatching(/^fail.*dev\/gone.*"deleted"/),
      expect.stringMatching(/^fail.*dev\/web.*instance/),
    ]);
    const { code, stdout } = await doctor(env);
    expect([code, /dev|web|deleted/.test(stdout)]).toEqual([2, false]);
  } finally {
    await simulator.close();
  }
});

test.each(["capi", "magnum", "hypershift"])("without settings, %s fails its first check", async (backend) => {
  expect(await doctor({}, "--backend", backend)).toMatchObject({ code: 2, failed: ["settings"] });
});
