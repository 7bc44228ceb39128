import { readYamlFile } from "../../core/yaml";
import type { SimulatedOpenStack } from "../../simulator";
import { stallCauses, type ApiVersion, type Stall } from "../../simulator/options";
import { UsageError } from "../command";

export function readApiVersions(lists: string[] = []): ApiVersion[] | undefined {
  if (!lists.length) return undefined;
  return lists
    .flatMap((list) => list.split(","))
    .map((text) => {
      const version = text.trim();
      if (version === "v1beta1" || version === "v1beta2") return version;
      throw new UsageError(`--api-versions takes v1beta1, v1beta2 or both, not ${JSON.stringify(version)}.`);
    });
}

/** Reads `CAUSE[,cluster=NAME][,pool=NAME][,imageName=NAME]`. */
export function readStall(text: string): Stall {
  const [first, ...filters] = text.split(",").map((part) => part.trim());
  const cause = stallCauses.find((each) => each === first);
  if (!cause) throw new UsageError(`--stall takes one of ${stallCauses.join(", ")}, not ${JSON.stringify(first)}.`);
  const entries = filters.map((filter): [string, string] => {
    const [, key, value] = /^(cluster|pool|imageName)=(.+)$/.exec(filter) ?? [];
    if (key && value) return [key, value];
    throw new UsageError(
      `--stall filters by cluster=NAME, pool=NAME or imageName=NAME, not ${JSON.stringify(filter)}.`,
    );
  });
  return { cause, ...Object.fromEntries(entries) };
}

/** The simulator checks the file's contents. An empty one asks for its defaults. */
export async function readOpenStack(path: string | undefined): Promise<SimulatedOpenStack | undefined> {
  return path === undefined ? undefined : ((await readYamlFile(path, "the --openstack file")) ?? {});
}
