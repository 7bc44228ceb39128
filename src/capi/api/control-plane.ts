import { z } from "zod";
import { isPaused } from "../model/annotations";
import type { ControlPlane } from "../model/cluster";
import { at } from "./fields";

const optional = z.number().optional().catch(undefined);

/** What every provider's control plane has by Cluster API's contract, in either version of that contract. */
export const controlPlaneSchema: z.ZodType<ControlPlane> = z
  .object({
    metadata: z.object({ generation: optional, annotations: z.record(z.string(), z.string()).optional() }),
    spec: z.looseObject({ replicas: optional, version: z.string().optional().catch(undefined) }).prefault({}),
    status: z
      .object({
        observedGeneration: optional,
        version: z.string().optional().catch(undefined),
        replicas: optional,
        readyReplicas: optional,
        updatedReplicas: optional,
        upToDateReplicas: optional,
      })
      .prefault({}),
  })
  .transform(({ metadata: { generation = 0, annotations }, spec, status }) => {
    const { observedGeneration = generation, version, replicas: existing, readyReplicas: available = 0 } = status;
    const upToDate = status.upToDateReplicas ?? status.updatedReplicas ?? existing ?? 0;
    const desired = spec.replicas;
    return {
      observed: observedGeneration >= generation,
      version: version?.replace(/^v/, ""),
      targetVersion: spec.version?.replace(/^v/, ""),
      counts: desired === undefined || existing === undefined ? undefined : { desired, existing, upToDate, available },
      externalEtcd: !!at(spec, "kubeadmConfigSpec.clusterConfiguration.etcd.external.endpoints") || undefined,
      paused: isPaused({ annotations }) || undefined,
    };
  });
