import { z } from "zod";
import { CLUSTER_CLASSES } from "../../capi/api/kinds";
import type { ClusterClass, Template } from "../../capi/model/cluster-class";
import { showPath } from "../../core/inputs";
import { formatBytes } from "../../core/limits";
import { decodeText } from "../../core/settings";
import type { Path } from "../../core/values";
import { parseYamlDocuments } from "../../core/yaml";
import { KUBERNETES_YAML } from "../../kube/yaml";

const MOST_BYTES = 4 * 1024 * 1024;

const manifestSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({ name: z.string(), namespace: z.string().optional() }),
  spec: z.record(z.string(), z.unknown()).optional(),
});
const listSchema = z.object({ kind: z.string().endsWith("List"), items: z.array(z.unknown()) });

type Manifest = z.infer<typeof manifestSchema>;

export interface Manifests {
  /** Absent if no object names one. */
  namespace?: string;
  classes: ClusterClass[];
  templates: Template[];
}

function parsed<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  throw new Error(`${what} is not valid: ${path.length > 0 ? `${showPath(path as Path)}: ` : ""}${message}`);
}

function classIn({ apiVersion, metadata, spec }: Manifest): ClusterClass {
  const what = `the ClusterClass "${metadata.name}"`;
  const kind = CLUSTER_CLASSES.find((each) => each.apiVersion === apiVersion);
  if (!kind)
    throw new Error(`${what} must have the apiVersion ${CLUSTER_CLASSES.map((each) => each.apiVersion).join(" or ")}.`);
  const clusterClass = parsed(kind.schema, { metadata: { ...metadata, uid: "" }, spec }, what);
  const { infrastructure, controlPlane, pools, machinePools } = clusterClass;
  const lacking = [
    ...Object.entries({ infrastructure, controlPlane })
      .filter(([, { templates }]) => templates.length === 0)
      .map(([part]) => part),
    ...[...pools, ...machinePools]
      .filter(({ templates }) => templates.length < 2)
      .map(({ name }) => `pool class "${name}"`),
  ];
  if (lacking.length > 0)
    throw new Error(`${what} is not valid ${apiVersion}: its ${lacking[0]} lacks a reference to a template.`);
  return clusterClass;
}

/** Reads a file as `kubectl apply` would: any number of documents, or a list. */
export async function readManifests(bytes: Uint8Array): Promise<Manifests> {
  if (bytes.length > MOST_BYTES) throw new Error(`the file is larger than ${formatBytes(MOST_BYTES)}.`);
  const documents = await parseYamlDocuments(decodeText(bytes), "the file", KUBERNETES_YAML);
  const manifests = documents.flatMap((document, index) =>
    (document === null ? [] : (listSchema.safeParse(document).data?.items ?? [document])).map((item) =>
      parsed(manifestSchema, item, `document ${index + 1} of the file`),
    ),
  );
  const isClass = ({ kind }: Manifest): boolean => kind === "ClusterClass";
  const applied = manifests.filter((manifest) => isClass(manifest) || manifest.kind.endsWith("Template"));
  if (applied.length === 0) throw new Error("the file has no ClusterClass, and no template of one.");
  const [namespace, other] = new Set(applied.flatMap(({ metadata }) => metadata.namespace ?? []));
  if (other)
    throw new Error(`the file has objects of the namespaces ${namespace} and ${other}. Give one namespace at a time.`);
  return {
    namespace,
    classes: applied.filter(isClass).map(classIn),
    templates: applied
      .filter((manifest) => !isClass(manifest))
      .map(({ apiVersion, kind, metadata, spec = {} }) => ({ apiVersion, kind, name: metadata.name, spec })),
  };
}
