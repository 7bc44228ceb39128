import * as pulumi from "@pulumi/pulumi";
import { type Fields, isFields, mapValues, UNKNOWN } from "../values";
import { isDeferred } from "./input";

// Users' own unit tests, under `pulumi.runtime.setMocks`.

export const isMocked = (): boolean => "mocks" in (pulumi.runtime.getMonitor() ?? {});

function knownPart(value: unknown): unknown {
  if (isDeferred(value)) return UNKNOWN;
  if (Array.isArray(value)) return value.map(knownPart);
  return isFields(value) && !pulumi.Resource.isInstance(value) ? mapValues(value, knownPart) : value;
}

/** The test's mocks make up these ids, so they have no form that could be checked. */
const REFERENCES = ["cluster", "clusterUid"];

function assertValid(kind: string, name: string, inputs: Fields): void {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- other programs must not load the validators
  const { inputProblems } = require("../../input-problems") as typeof import("../../input-problems");
  const checked = mapValues(inputs, (value, key) => (REFERENCES.includes(key) && value != null ? UNKNOWN : value));
  const problems = inputProblems(kind, checked);
  if (problems.length > 0) throw new pulumi.RunError(`${kind} "${name}":\n  ${problems.join("\n  ")}`);
}

/** Throws at once for a bad plain value. One inside an Output fails the test as an unhandled rejection. */
export function checkUnderMocks(kind: string, name: string, inputs: Fields): void {
  assertValid(kind, name, knownPart(inputs) as Fields);
  // An id in an Output, such as a network's, is likely made up by the mocks too.
  const unwrapped = (key: string, value: unknown): unknown =>
    /IDs?$/.test(key) ? UNKNOWN : pulumi.runtime.isRpcSecret(value) ? pulumi.runtime.unwrapRpcSecret(value) : value;
  void pulumi.runtime
    .serializeProperties(name, inputs)
    .then((resolved) => assertValid(kind, name, JSON.parse(JSON.stringify(resolved, unwrapped)) as Fields));
}

/** Asks the test's `call` mock. What that leaves out comes from `defaults`. */
export async function askMocks<T extends object>(token: string, args: object, defaults: T): Promise<T> {
  const answer = (await pulumi.runtime.invoke(token, args)) as Partial<T> | undefined;
  return { ...defaults, ...answer };
}

/** `getCluster` under mocks. `blank` makes a healthy cluster of a name. */
export async function mockedCluster<T extends object>(
  product: string,
  args: { name: string },
  blank: (name: string) => T,
): Promise<T> {
  if (typeof args?.name !== "string" || !args.name.trim()) throw new pulumi.RunError("getCluster: name is required");
  return askMocks(`${product}:index:getCluster`, args, blank(args.name));
}

/** `getClusters` under mocks. */
export async function mockedClusters<T extends { name: string }>(
  product: string,
  args: object,
  blank: (name: string) => T,
): Promise<T[]> {
  const { clusters } = await askMocks(`${product}:index:getClusters`, args, { clusters: [] as T[] });
  return clusters.map((cluster) => ({ ...blank(cluster.name), ...cluster }));
}
