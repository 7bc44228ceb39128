import { nearest, showPath } from "../../core/inputs";
import { entriesOf, isUnknown, type Path } from "../../core/values";
import type { NvkeChange } from "../model/change";
import type { ClusterSpec } from "../spec";
import type { Api } from "./api";

/** NVKE accepts any release name, and the machines then never boot. Without `changes`, for a create, all are checked. */
export async function releaseWarnings(api: Api, spec: ClusterSpec, changes?: NvkeChange[]): Promise<string[]> {
  const isWritten = (pool: string | undefined): boolean =>
    changes?.some(
      (line) =>
        line.pool === pool && (line.action === "create" || line.fields.some(({ path }) => path.at(-1) === "release")),
    ) ?? true;
  const declared: [Path, string | undefined][] = [
    [["controlPlaneConfig"], isWritten(undefined) ? spec.controlPlaneConfig.nico?.release : undefined],
    ...entriesOf(spec.nodePools).map(([name, { nico }]): [Path, string | undefined] => [
      ["nodePools", name],
      isWritten(name) ? nico?.release : undefined,
    ]),
  ];
  const used = declared.filter(([, release]) => release !== undefined && !isUnknown(release));
  const known = used.length > 0 ? await api.releases() : undefined;
  return used
    .filter(([, release]) => known && !known.includes(release!))
    .map(([path, release]) => {
      const meant = nearest(release!, known!);
      const hint = meant ? `Did you mean "${meant}"?` : "`getReleases()` lists them.";
      return `${showPath([...path, "nico", "release"])} is not a release of this management plane, so no machine will boot with it. ${hint}`;
    });
}
