import type { Program } from "../support/stack";

export const release = (version: string) => ({ image: `quay.io/openshift-release-dev/ocp-release:${version}-multi` });

export const CLUSTER = { release: release("4.19.3"), pullSecret: { name: "pull" }, platform: { type: "KubeVirt" } };
export const POOL = { cluster: "dev", release: release("4.19.3"), platform: { type: "KubeVirt" }, replicas: 2 };

const roles = "ingress imageRegistry storage network kubeCloudController nodePoolManagement controlPlaneOperator";
export const AWS = {
  type: "AWS",
  aws: {
    region: "eu-west-1",
    rolesRef: Object.fromEntries(
      roles.split(" ").map((role) => [`${role}ARN`, `arn:aws:iam::123456789012:role/${role}`]),
    ),
  },
};
export const AWS_POOL = { type: "AWS", aws: { instanceType: "m6i.large", subnet: { id: "subnet-0a1b2c3d" } } };

/** The cluster "dev" and, unless `pool` is null, its pool "workers", as the classes would register them. */
export const programIn = (namespace: string | undefined, cluster: object = {}, pool: object | null = {}): Program => ({
  dev: { kind: "hypershift:HostedCluster", inputs: { namespace, ...CLUSTER, ...cluster } },
  ...(pool && {
    workers: {
      kind: "hypershift:NodePool",
      inputs: (ids) => ({ namespace, ...POOL, clusterUid: ids.dev!.split("/").at(-1), ...pool }),
    },
  }),
});
