import { CLUSTER_CLASSES } from "../../capi/api/kinds";
import { readTemplate, withTemplates } from "../../capi/client/classes";
import type { Endpoint } from "../../capi/client/connection";
import type { ClassEdit } from "../../capi/model/class-edit";
import {
  type ClusterClass,
  mapTemplates,
  partClassesOf,
  type Template,
  templatesOf,
} from "../../capi/model/cluster-class";
import { Collection } from "../../kube/collection";
import { isNotFound } from "../../kube/object";
import type { Manifests } from "./manifests";
import { asStored } from "./stored";

const groupOf = ({ apiVersion }: Template): string => apiVersion.split("/")[0]!;

const isSameObject = (a: Template, b: Template): boolean =>
  a.name === b.name && a.kind === b.kind && groupOf(a) === groupOf(b);

/** The template that has the same place in the class before the edit. */
function predecessorOf(template: Template, before: ClusterClass, after: ClusterClass): Template | undefined {
  const [place, { templates }] = [...partClassesOf(after)].find(([, part]) => part.templates.includes(template))!;
  return partClassesOf(before).get(place)?.templates[templates.indexOf(template)];
}

/** A file has neither the status of a class, nor the variables that extensions define there. */
function withExtensions(edited: ClusterClass, before: ClusterClass): ClusterClass {
  const variablesOf = (patch: string): string[] => before.patches.find(({ name }) => name === patch)?.external ?? [];
  const names = before.externalVariables;
  return {
    ...edited,
    patches: edited.patches.map((patch) => ({ ...patch, external: patch.external && variablesOf(patch.name) })),
    variables: { ...Object.fromEntries(names.map((name) => [name, before.variables[name]!])), ...edited.variables },
  };
}

async function editOf(endpoint: Endpoint, stored: ClusterClass, { classes, templates }: Manifests): Promise<ClassEdit> {
  const given = classes.findLast(({ metadata }) => metadata.name === stored.metadata.name);
  const edited = given ? { ...withExtensions(given, stored), metadata: stored.metadata } : stored;
  const missing: Template[] = [];
  async function resolve(template: Template): Promise<Template> {
    const inFile = templates.findLast((each) => isSameObject(each, template));
    // In another API version its fields may differ from those that the class's patches expect.
    if (inFile && inFile.apiVersion !== template.apiVersion) return { ...template, unsure: [[]] };
    if (inFile) return asStored(endpoint, inFile, predecessorOf(template, stored, edited));
    const found = await readTemplate(endpoint, endpoint.namespace, template).catch((error: unknown) => {
      if (isNotFound(error, template.name)) missing.push(template);
    });
    return { ...template, spec: found?.spec };
  }
  const resolved = new Map(
    await Promise.all(templatesOf(edited).map(async (each) => [each, await resolve(each)] as const)),
  );
  const before = await withTemplates(endpoint, stored);
  return { before, after: mapTemplates(edited, (template) => resolved.get(template)!), missing };
}

/** An edit for each class on the server that the file has, or that uses one of the file's templates. */
export async function editsIn(endpoint: Endpoint, manifests: Manifests): Promise<ClassEdit[]> {
  const { items } = await Collection.of(endpoint.http, CLUSTER_CLASSES, endpoint.namespace).list();
  const isReached = (stored: ClusterClass): boolean =>
    manifests.classes.some(({ metadata }) => metadata.name === stored.metadata.name) ||
    templatesOf(stored).some((template) => manifests.templates.some((each) => isSameObject(each, template)));
  return Promise.all(items.filter(isReached).map((stored) => editOf(endpoint, stored, manifests)));
}
