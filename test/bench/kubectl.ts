import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { toolFolder } from "../support/tools";
import type { Arena, Contender } from "./contender";
import { manifestsOf } from "./workload";

export async function openKubectl({
  workload,
  namespace,
  folder,
  meter,
  commands,
  options,
}: Arena): Promise<Contender> {
  const list = { apiVersion: "v1", kind: "List", items: manifestsOf(workload, namespace) };
  writeFileSync(join(folder, "clusters.json"), JSON.stringify(list));
  const program = join(toolFolder("kube"), "kubectl");
  // A home of its own, for the discovery cache and to keep the user's preferences out.
  const place = { folder, env: { PATH: process.env.PATH, HOME: folder, KUBECONFIG: meter.kubeconfig } };
  const kubectl = (args: string[], onLine?: (line: string) => void) =>
    commands.run(place, [program, ...args, `--namespace=${namespace}`], onLine);

  return {
    async create() {
      const completed = new Map<string, number>();
      await kubectl(["apply", "--server-side", "--validate=false", "--filename=clusters.json"]);
      await kubectl(["wait", "clusters", "--all", "--for=condition=Ready", `--timeout=${options.timeout}s`], (line) => {
        const [, name] = /\/(\S+) condition met/.exec(line) ?? [];
        if (name) completed.set(name, Date.now());
      });
      return { completed };
    },
    async preview() {
      await kubectl(["diff", "--server-side", `--concurrency=${workload.clusters}`, "--filename=clusters.json"]);
    },
  };
}
