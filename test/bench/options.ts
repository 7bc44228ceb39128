import { parseArgs } from "node:util";

export const SETS = ["fleet", "refused", "large", "peers", "pools", "waves", "workloads"] as const;
export const CONTENDERS = ["ours", "empty", "kubectl", "tofu", "pulumi-kubernetes"] as const;
export type SetName = (typeof SETS)[number];
export type ContenderName = (typeof CONTENDERS)[number];

export const USAGE = `npm run bench -- [options]
  --sets LIST         Of ${SETS.join(",")}. Default: all.
  --contenders LIST   Of ${CONTENDERS.join(",")}. Default: all.
  --clusters N        Clusters in "fleet", "refused" and "peers". Default: 50.
  --large N           Clusters in "large". Default: 500.
  --pools N           Pools of the one cluster in "pools". Default: 200.
  --ready MIN-MAX     Seconds from creation until ready. Default: 20-30.
  --seed N            Picks each cluster's delay. Default: 1.
  --rounds N          Rounds of "fleet", "refused", "large", "waves" and "workloads" to take the median of. Default: 3.
  --timeout N         Seconds that one command may take. Default: 1800.
  --skip-checkpoints  Has Pulumi write its state once a command, not at each step.
  --requests          Lists each command's requests and bytes received by kind as it ends.`;

export type Options = NonNullable<ReturnType<typeof readOptions>>;

/** `undefined` for `--help`. */
export function readOptions(args: string[]) {
  const text = (fallback: string) => ({ type: "string", default: fallback }) as const;
  const flag = { type: "boolean", default: false } as const;
  const { values } = parseArgs({
    args,
    options: {
      sets: text(SETS.join()),
      contenders: text(CONTENDERS.join()),
      clusters: text("50"),
      large: text("500"),
      pools: text("200"),
      ready: text("20-30"),
      seed: text("1"),
      rounds: text("3"),
      timeout: text("1800"),
      "skip-checkpoints": flag,
      requests: flag,
      help: flag,
    },
  });
  if (values.help) return undefined;

  function count(name: "clusters" | "large" | "pools" | "seed" | "rounds" | "timeout"): number {
    if (!/^[1-9]\d{0,5}$/.test(values[name])) throw new Error(`--${name} must be a whole number from 1 to 999999`);
    return Number(values[name]);
  }
  function choice<Name extends string>(name: "sets" | "contenders", known: readonly Name[]): Name[] {
    const given = values[name].split(",").map((each) => each.trim());
    const unknown = given.find((each) => !known.includes(each as Name));
    if (unknown !== undefined) throw new Error(`--${name} has "${unknown}": choose from ${known.join(", ")}`);
    return known.filter((each) => given.includes(each));
  }
  const [, min, max = min] = /^([\d.]+)(?:-([\d.]+))?$/.exec(values.ready) ?? [];
  if (!(Number(min) <= Number(max))) throw new Error("--ready must be seconds, such as 20-30 or 5");

  return {
    args,
    sets: choice("sets", SETS),
    contenders: choice("contenders", CONTENDERS),
    clusters: count("clusters"),
    large: count("large"),
    pools: count("pools"),
    ready: { min: Number(min), max: Number(max), seed: count("seed") },
    rounds: count("rounds"),
    timeout: count("timeout"),
    skipCheckpoints: values["skip-checkpoints"],
    listRequests: values.requests,
  };
}
