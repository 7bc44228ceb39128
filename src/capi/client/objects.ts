import { urlPath } from "../../core/http/client";

/** The rule by which Cluster API finds a kind's resource, as far as its providers' kinds need it. */
const pluralOf = (kind: string): string => `${kind.toLowerCase()}s`;

/** The path of an object of any provider's kind. */
export function objectPath(
  namespace: string,
  { apiVersion, kind, name }: Record<"apiVersion" | "kind" | "name", string>,
): string {
  const [group = "", version = ""] = apiVersion.split("/");
  return urlPath`/apis/${group}/${version}/namespaces/${namespace}/${pluralOf(kind)}/${name}`;
}
