import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { toolFolder } from "../support/tools";
import type { Arena, Contender } from "./contender";
import { manifestsOf } from "./workload";

export const tofuPlugins = () => join(toolFolder("tofu"), "../plugins");

const configuration = (kubeconfig: string, timeout: number) => `
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

provider "kubernetes" {
  config_path = ${JSON.stringify(kubeconfig)}
}

resource "kubernetes_manifest" "cluster" {
  for_each = { for cluster in jsondecode(file("clusters.json")) : cluster.metadata.name => cluster }
  manifest = each.value

  wait {
    condition {
      type   = "Ready"
      status = "True"
    }
  }
  timeouts {
    create = "${timeout}s"
  }
}
`;

export async function openTofu({ workload, namespace, folder, meter, commands, options }: Arena): Promise<Contender> {
  writeFileSync(join(folder, "clusters.json"), JSON.stringify(manifestsOf(workload, namespace)));
  writeFileSync(join(folder, "main.tf"), configuration(meter.kubeconfig, options.timeout));
  const program = join(toolFolder("tofu"), "tofu");
  const place = { folder, env: { PATH: process.env.PATH, HOME: folder, CHECKPOINT_DISABLE: "1" } };
  const tofu = (args: string[], onLine?: (line: string) => void) => commands.run(place, [program, ...args], onLine);
  const common = ["-input=false", "-no-color", `-parallelism=${workload.clusters}`];
  await tofu(["init", "-input=false", "-no-color", `-plugin-dir=${tofuPlugins()}`]);

  return {
    async create() {
      const completed = new Map<string, number>();
      await tofu(["apply", "-auto-approve", ...common], (line) => {
        const [, name] = /\["(.+)"\]: Creation complete/.exec(line) ?? [];
        if (name) completed.set(name, Date.now());
      });
      return { completed };
    },
    // Like Pulumi's preview, this compares with state.
    preview: async () => void (await tofu(["plan", "-refresh=false", "-detailed-exitcode", ...common])),
    refresh: () => tofu(["apply", "-refresh-only", "-auto-approve", ...common]).then(() => ({})),
    // Indented as Pulumi's export is.
    stateBytes: async () => Buffer.byteLength(JSON.stringify(JSON.parse(await tofu(["state", "pull"])), null, 4)),
  };
}
