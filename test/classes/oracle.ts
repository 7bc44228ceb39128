// Compares a forecast with what the real controller wrote. It takes nothing from the provider.
import { isDeepStrictEqual } from "node:util";
import { SIZE, type Snapshot } from "./topology";

export interface Line {
  pool?: string;
  effect: string;
  what: string;
  unchecked: string[];
  count?: number;
}

export interface Verdict {
  falsehoods: string[];
  /** The real rolls of pools and of KubeadmControlPlanes, and those of them that were forecast exactly. */
  rolls: number;
  exact: number;
}

/** Its settings are Go structs, in which an empty one or a null is the same as none. */
const asStructs = (value: unknown) =>
  JSON.parse(JSON.stringify(value), (key, item) =>
    key !== "" && ["{}", "null"].includes(JSON.stringify(item)) ? undefined : item,
  );

/** What KubeadmControlPlane compares for every machine but the first. */
function joining({ version, machineTemplate, kubeadmConfigSpec = {} }: any) {
  const {
    initConfiguration: _init,
    clusterConfiguration: { dns: _dns, ...cluster } = {} as any,
    ...config
  } = kubeadmConfigSpec;
  return [version, machineTemplate.infrastructureRef.name, asStructs({ cluster, config })];
}

export function judge(lines: Line[], before: Snapshot, after: Snapshot): Verdict {
  const verdict: Verdict = { falsehoods: [], rolls: 0, exact: 0 };
  function check(part: string, changed: boolean, said: Line[], counted = false) {
    const exact = said.filter(({ unchecked }) => unchecked.length === 0);
    if (changed && said.length === 0) verdict.falsehoods.push(`${part} changed, and no line said so`);
    if (!changed && exact.length > 0) verdict.falsehoods.push(`${part} did not change, as a line said it would`);
    if (!counted) return;
    if (exact.length > 1 || exact.some(({ count }) => count !== SIZE)) verdict.falsehoods.push(`${part} is miscounted`);
    verdict.rolls += Number(changed);
    verdict.exact += Number(changed && exact.length > 0);
  }
  const differs = (pick: (snapshot: Snapshot) => unknown) => !isDeepStrictEqual(pick(before), pick(after));
  const about = (pool: string | undefined, effect: string) =>
    lines.filter((line) => line.pool === pool && line.effect === effect);

  for (const pool of Object.keys(before.pools)) {
    const [changed, said] = [differs(({ pools }) => pools[pool]), about(pool, "rolls")];
    // Only its provider knows whether a MachinePool rolls, so its line always says "may", and must not do so in vain.
    if (pool.startsWith("machinePools/"))
      check(
        pool,
        changed,
        said.map((line) => ({ ...line, unchecked: [] })),
      );
    else check(`pool ${pool}`, changed, said, true);
  }
  if (before.controlPlane.machineTemplate?.infrastructureRef) {
    check(
      "the control plane",
      differs(({ controlPlane }) => joining(controlPlane)),
      about(undefined, "rolls"),
      true,
    );
  } else
    check(
      "the hosted control plane",
      differs(({ controlPlane }) => controlPlane),
      about(undefined, "reconfigures"),
    );
  const ofInfrastructure = lines.filter(({ what }) => /\(changes the \w+Cluster,/.test(what));
  check(
    "the infrastructure",
    differs(({ infrastructure }) => infrastructure),
    ofInfrastructure,
  );
  return verdict;
}
