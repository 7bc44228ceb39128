import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { type ApiServer, startApiServer } from "../rig/apiserver";
import { startManager } from "../rig/manager";

export interface PublicClass {
  name: string;
  /** The class and its templates. */
  manifests: any[];
  /** Variables that make it work. */
  base: Record<string, unknown>;
  /** By dotted path, a valid value that its schema does not suggest. */
  to?: Record<string, unknown>;
  /** A pattern for the paths that must not change. */
  skip?: string;
  machinePools?: string[];
}

/** Those in the folder that have inputs. A class with an external patch has none, since it needs its extension. */
export function publicClasses(): PublicClass[] {
  const folder = process.env.PUBLIC_CLASSES ?? "";
  if (!existsSync(join(folder, "inputs.json")))
    throw new Error("Set PUBLIC_CLASSES: see docs/contributing/testing.md.");
  const inputs = JSON.parse(readFileSync(join(folder, "inputs.json"), "utf8"));
  return readdirSync(folder)
    .map((file) => file.replace(/\.yaml$/, ""))
    .filter((name) => name in inputs)
    .map((name) => {
      const documents = parseAllDocuments(readFileSync(join(folder, `${name}.yaml`), "utf8"));
      return { name, manifests: documents.map((document) => document.toJS()).filter(Boolean), ...inputs[name] };
    });
}

export const collectionOf = ({ apiVersion, kind }: any, namespace: string) =>
  `/apis/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}${kind.endsWith("s") ? "es" : "s"}`;

/** No provider runs, so each of their kinds is schemaless, in every version that a class names. */
function crdsFor(templates: any[]): object[] {
  const versions = new Map<string, Set<string>>();
  for (const { apiVersion, kind } of templates) {
    const [group, version] = apiVersion.split("/");
    for (const key of [`${kind} ${group}`, `${kind.replace(/Template$/, "")} ${group}`])
      versions.set(key, (versions.get(key) ?? new Set<string>()).add(version));
  }
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return [...versions].map(([key, names]) => {
    const [kind, group] = key.split(" ") as [string, string];
    const plural = `${kind.toLowerCase()}s`;
    return {
      metadata: { name: `${plural}.${group}`, labels: { "cluster.x-k8s.io/v1beta1": [...names].sort().join("_") } },
      spec: {
        group,
        names: { kind, plural },
        scope: "Namespaced",
        versions: [...names].map((name, index) => ({ name, served: true, storage: index === 0, schema })),
      },
    };
  });
}

/** An API server with Cluster API 1.14's core manager, whose topology controller is what the tests ask. */
export async function startManagementCluster(classes: PublicClass[]): Promise<ApiServer> {
  const api = await startApiServer();
  try {
    const templates = classes.flatMap(({ manifests }) => manifests).filter(({ kind }) => kind.endsWith("Template"));
    await api.installCrds(crdsFor(templates));
    const manager = await startManager(api, "cluster-api", "1.14");
    return { ...api, stop: () => manager.stop().then(api.stop) };
  } catch (error) {
    await api.stop();
    throw error;
  }
}
