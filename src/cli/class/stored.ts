import { z } from "zod";
import { readTemplate } from "../../capi/client/classes";
import type { Endpoint } from "../../capi/client/connection";
import type { Template, VariableSchema } from "../../capi/model/cluster-class";
import { withDefaults } from "../../capi/model/variables";
import { urlPath } from "../../core/http/client";
import { copy, type Fields, isFields, keysOf, own, parseJson, same, valueAt } from "../../core/values";
import { LAST_APPLIED } from "../../kube/fields";

// A template in a file lacks the defaults that the one on the server has. Compared as it is, it would seem to change.

const openApiSchema = z.object({ components: z.object({ schemas: z.record(z.string(), z.unknown()) }) });

/** Any login may read these. They have a CustomResourceDefinition's defaults, and not a webhook's. */
async function specSchemaOf({ http }: Endpoint, { apiVersion, kind }: Template): Promise<VariableSchema | undefined> {
  const [group = "", version = ""] = apiVersion.split("/");
  const path = urlPath`/openapi/v3/apis/${group}/${version}`;
  const document = await http.shared([path], () => http.json(openApiSchema, { path }).catch(() => undefined));
  const name = [...group.split(".").reverse(), version, kind].join(".");
  return valueAt(document?.components.schemas, [name, "properties", "spec"]) as VariableSchema | undefined;
}

/**
 * Decides each field that only the server's template has. If kubectl recorded what it `applied`, a field that it did not
 * send stays. Otherwise the field may be a webhook's default or may be meant to go, and its path is `unsure`.
 */
function withStoredFields(
  given: unknown,
  stored: unknown,
  applied: unknown,
  unsure: (path: string[]) => void,
  path: string[] = [],
): unknown {
  if (Array.isArray(given) && Array.isArray(stored) && given.length === stored.length) {
    const itemOf = (index: number): unknown => (applied === undefined ? undefined : (valueAt(applied, [index]) ?? {}));
    return given.map((item, index) => withStoredFields(item, stored[index], itemOf(index), () => unsure(path), path));
  }
  if (!isFields(given) || !isFields(stored)) return given;
  const fieldOf = (key: string): unknown => {
    const value = own(given, key);
    const sent = own(applied as Fields, key);
    if (value !== undefined)
      return withStoredFields(value, own(stored, key), applied === undefined ? undefined : (sent ?? {}), unsure, [
        ...path,
        key,
      ]);
    if (applied === undefined) unsure([...path, key]);
    return sent === undefined ? own(stored, key) : undefined;
  };
  return Object.fromEntries(keysOf(given, stored).map((key) => [key, fieldOf(key)]));
}

/** What the server would make of the file's template. `predecessor` is the one that it stands in for. */
export async function asStored(
  endpoint: Endpoint,
  template: Template,
  predecessor: Template | undefined,
): Promise<Template> {
  if (predecessor?.kind !== template.kind) return template;
  // In the file's API version, since another may have other fields.
  const named = { ...template, name: predecessor.name };
  const stored = await readTemplate(endpoint, endpoint.namespace, named).catch(() => undefined);
  if (!stored || same(stored.spec, template.spec)) return template;
  const defaulted = copy(withDefaults(template.spec, await specSchemaOf(endpoint, template)));
  const applied = valueAt(parseJson(own(stored.metadata.annotations, LAST_APPLIED) ?? ""), ["spec"]);
  const unsure: string[][] = [];
  const spec = withStoredFields(defaulted, stored.spec, applied, (path) => unsure.push(path));
  return { ...template, spec: copy(spec) as Fields, unsure };
}
