import { rigAddress, rigOptions } from "../rig/address";
import { KubeClient } from "../rig/client";
import { labels, pathOf, type Resource } from "../rig/names";
import { openRigTenant } from "../rig/tenant";
import { installUpstreamClasses } from "../rig/upstream-classes";
import { type Program, Stack } from "../support/stack";

let installed: Promise<string> | undefined;

/** A namespace of plain Cluster API, and a stack that reaches it through a kubeconfig. */
async function openTenant() {
  const client = new KubeClient((await rigAddress(rigOptions.release)).api);
  const classNamespace = await (installed ??= installUpstreamClasses(client));
  const platform = await openRigTenant({ release: rigOptions.release }, { plain: true });
  const { namespace } = platform;
  const env = { KUBECONFIG: platform.kubeconfig };
  const path = (resource: Resource, name?: string) => pathOf(resource, { namespace, name });
  const base = { namespace, classNamespace, class: "quick-start", version: "1.33.2" };
  return {
    platform,
    client,
    env,
    base,
    path,
    stack: new Stack({ env }),
    dev: (inputs: object = {}, more: object = {}): Program => ({
      dev: { kind: "capi:Cluster", inputs: { ...base, ...inputs }, ...more },
    }),
    machines: (cluster = "dev") => client.list(path("machines"), `${labels.cluster}=${cluster}`),
    close: () => platform.close().then(() => client.close()),
  };
}

export type Tenant = Awaited<ReturnType<typeof openTenant>>;

export function onTenant(name: string, run: (tenant: Tenant) => Promise<void>) {
  test.concurrent(name, async () => {
    const tenant = await openTenant();
    await run(tenant).finally(tenant.close);
  });
}
