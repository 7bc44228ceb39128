import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { preProcessFile } from "typescript";

const SRC = join(__dirname, "../../src");
const files = (readdirSync(SRC, { recursive: true }) as string[]).filter((file) => file.endsWith(".ts"));
const textOf = (file: string) => readFileSync(join(SRC, file), "utf8");

/** Imports of types count, and so do lazy ones. */
const importsOf = (file: string) =>
  preProcessFile(textOf(file), true, true)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => join(SRC, dirname(file), fileName.replace(/\.js$/, "")))
    .map((path) => relative(SRC, existsSync(`${path}.ts`) ? `${path}.ts` : `${path}/index.ts`))
    .filter((path) => files.includes(path));

test("no file imports itself through others", () => {
  const visited = new Set<string>();
  const circles: string[] = [];
  function visit(file: string, trail: string[]) {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file].join(" -> "));
    else if (!visited.has(file) && visited.add(file)) for (const next of importsOf(file)) visit(next, [...trail, file]);
  }
  for (const file of files) visit(file, []);
  expect(importsOf("index.ts")).toContain("pcd/program/cluster.ts");
  expect(circles).toEqual([]);
});

/** The names that are Cluster API's alone, or that differ between its versions. */
const WIRE_FIELDS =
  /\b(machineDeployments|classRef|controlPlaneRef|infrastructureRef|controlPlaneEndpoint|controlPlaneReady|infrastructureReady|controlPlaneInitialized|upToDateReplicas|availableReplicas|machineHealthCheck|templateRef|node\w+TimeoutSeconds|spec\.(topology|paused)|status\.v1beta2)\b/;

test("only the API adapters and the simulator name Cluster API's wire fields", () => {
  // HyperShift's own API has some of these names too, and so have a patch's built-in variables and kubeadm's settings.
  const folders = files
    .filter((file) => !/^(hypershift|capi\/model\/render\/(builtins|kubeadm)\.ts)/.test(file))
    .filter((file) => WIRE_FIELDS.test(textOf(file)))
    .map((file) => file.match(/^capi\/api|^simulator/)?.[0] ?? file);
  expect(new Set(folders)).toEqual(new Set(["capi/api", "simulator"]));
});
