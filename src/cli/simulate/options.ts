import type { ApiVersion } from "../../simulator";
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
