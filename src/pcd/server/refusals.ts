import { messageOf, Refusal } from "../../core/errors";
import { refusalIn } from "../../kube/edit";
import { poolsOf, type WireCluster } from "../model/wire";
import { FIXED_VARIABLES, FLAG_LISTS, TYPED_VARIABLES } from "../spec";

const INPUTS: readonly string[] = [...FIXED_VARIABLES, ...TYPED_VARIABLES, ...FLAG_LISTS];

/** Rewrites the server's field paths as the program's: `pools.gpu.replicas`, not a list index. */
function inUsersTerms(text: string, sent: WireCluster): string {
  const nameIn = (list: { name: string }[] | undefined, key: string): string =>
    /^\d+$/.test(key) ? (list?.[Number(key)]?.name ?? key) : key;
  const pool =
    /spec\.topology\.workers\.machineDeployments\[([^\]]+)\](?:\.variables\.overrides\[([^\]]+)\](?:\.value)?)?/g;
  return text
    .replace(pool, (_path, poolKey: string, overrideKey?: string) => {
      const name = nameIn(poolsOf(sent), poolKey);
      const overrides = poolsOf(sent).find((candidate) => candidate.name === name)?.variables?.overrides;
      return `pools.${name}${overrideKey ? `.${nameIn(overrides, overrideKey)}` : ""}`;
    })
    .replace(/spec\.topology\.variables\[([^\]]+)\](?:\.value)?/g, (_path, key: string) => {
      const name = nameIn(sent.spec.topology.variables, key);
      return INPUTS.includes(name) ? name : `variables.${name}`;
    })
    .replace(/(pools\.[\w-]+)\.(?:strategy|metadata)\./g, "$1.")
    .replace(/\bspec\.topology\.(?=version|variables)|\bmetadata\.(?=name|labels|annotations)/g, "");
}

/** A refusal of `sent` in the user's terms. Any other error comes back as it is. */
export function explainRefusal(error: unknown, sent: WireCluster | undefined): unknown {
  const status = refusalIn(error);
  if (!sent || !status) return error;
  const causes = (status.details?.causes ?? []).map(({ field, message = "" }) =>
    field ? `${field}: ${message}` : message,
  );
  // The server quotes a refused variable whole, secrets and all.
  const reasons = (causes.length > 0 ? causes : [status.message ?? messageOf(error)]).map((reason) =>
    /variables/.test(reason) ? reason.replace(/Invalid value: "(?:[^"\\]|\\.)*": /g, "") : reason,
  );
  return new Refusal(`the server refused it: ${inUsersTerms(reasons.join("; "), sent)}`);
}
