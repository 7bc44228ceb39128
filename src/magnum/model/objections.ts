import { own } from "../../core/values";
import { compareVersions } from "../../core/version";
import { type ClusterSpec, WORKERS } from "../spec";
import type { MagnumChange } from "./group-plan";
import type { Live, WireTemplate } from "./wire";

// Magnum has no dry run. These are the faults that the template shows, most of which Magnum would meet only halfway.

export function objectionsToCreate(spec: ClusterSpec, template: WireTemplate): string[] {
  const unbalanced = (spec.masterCount ?? 1) > 1 && !(spec.masterLbEnabled ?? template.master_lb_enabled);
  return unbalanced ? ["masterCount above 1 needs masterLbEnabled, which the template does not set."] : [];
}

export function objectionsToUpgrade(
  spec: ClusterSpec,
  changes: MagnumChange[],
  template: WireTemplate,
  live: Live,
): string[] {
  const [tag, current] = [template.labels.kube_tag, live.cluster.labels.kube_tag];
  const upgraded = changes.filter(({ write }) => write?.action === "upgrade").map(({ pool }) => pool!);
  if (upgraded.includes(WORKERS) && tag && current && compareVersions(tag, current) < 0) {
    return [
      `clusterTemplate ${spec.clusterTemplate} has Kubernetes ${tag}, but the cluster runs ${current} and cannot go ` +
        `back. Its template is now ${live.template.name ?? live.template.uuid}.`,
    ];
  }
  return upgraded.flatMap((pool) => {
    const [holder, path] = pool === WORKERS ? [spec, ""] : [own(spec.nodeGroups, pool), `nodeGroups.${pool}.`];
    const declared = own(holder?.labels, "kube_tag");
    const expected = declared ?? (upgraded.includes(WORKERS) ? tag : current);
    if (tag === undefined || expected === undefined || expected === tag) return [];
    return [`${path}labels.kube_tag would be ${expected}, but an upgrade sets the template's ${tag}. Declare that.`];
  });
}
