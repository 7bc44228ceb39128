import { version } from "../../package.json";
import { showWrite } from "../../src/cli/simulate/command";
import { pcdk } from "../support/pcdk";

const COMMANDS = ["doctor", "review", "import", "status", "machine", "class", "simulate"];

test.each(COMMANDS)("%s has help, and is in the overview", async (name) => {
  const help = await pcdk([name, "--help"]);
  expect(help).toEqual({ code: 0, stdout: expect.stringMatching(`^Usage: pcdk ${name} `), stderr: "" });
  expect(await pcdk(["help", name])).toEqual(help);
  expect(await pcdk([name, "-h"])).toEqual(help);
  expect((await pcdk(["--help"])).stdout).toContain(`\n  ${name} `);
});

test("prints its version, and fails without a command", async () => {
  expect((await pcdk(["--version"])).stdout).toBe(`${version}\n`);
  expect(await pcdk([])).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("Usage: pcdk COMMAND") });
});

test.each([
  ["reveiw", 'there is no command "reveiw". Did you mean "review"?'],
  ["constructor", 'there is no command "constructor".'],
  ["review --failon=rolls", 'there is no option "--failon". Did you mean "--fail-on"?'],
  ["review --fail-on", "--fail-on needs a value."],
  ["review --fail-on --json", "--fail-on needs a value."],
  ["review --fail-on rolls,delete", 'there is no effect "delete". Did you mean "deletes"?'],
  ["review --fail-on ,", 'there is no effect ",".'],
  ["review a.json --fail-on rolls deletes", "name one file."],
  ["review --json=yes", "--json takes no value."],
  ["import", "name the clusters to import, or give --all"],
  ["import dev --all", "but not both"],
  ["status a b", "name one cluster"],
  ["status --connection e/u", '--connection must be a name such as "eu".'],
  ["class", "say `diff FILE` or `types NAME`"],
  ["class dif a.yaml", 'there is no command "dif". Did you mean "diff"?'],
  ["class diff a.yaml b.yaml", "name one file"],
  ["class types ../clusters", "name a ClusterClass"],
  ["class types a --backend pcd", "it does not serve pcd"],
  ["simulate", "name a command to run"],
  ["machine", "say `replace NAME`"],
  ["machine replce m", 'Did you mean "replace"?'],
  ["machine replace a b", "name one machine"],
  ["machine replace m --timeout soon", "--timeout must be a duration"],
  ["machine replace m --backend magnum", "does not serve magnum"],
])("`pcdk %s` says what is wrong, and points to the help", async (line, message) => {
  const { code, stdout, stderr } = await pcdk(line.split(" "));
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain(message);
  expect(stderr).toMatch(/^pcdk.*\nSee `pcdk.* --help`.\n$/);
});

test.each(["status", "import --all"])("`pcdk %s` without credentials says which to set", async (line) => {
  expect(await pcdk(line.split(" "))).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("PCD_TOKEN") });
});

test("simulate --verbose shows writes, but neither reads nor dry runs", () => {
  const request = { method: "PATCH", path: "/x/namespaces/n/clusters/dev", body: [{ op: "add" }], status: 200 };
  expect(showWrite(request)).toBe('simulator: PATCH n/clusters/dev -> 200\n  {"op":"add"}\n');
  expect(showWrite({ ...request, method: "GET" })).toBe("");
  expect(showWrite({ ...request, path: `${request.path}?dryRun=All` })).toBe("");
});
