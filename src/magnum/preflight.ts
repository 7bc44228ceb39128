import type { PreflightContext } from "../core/backend";
import { entriesOf, type Fields, isFields, isUnknown, own } from "../core/values";
import { checkChange } from "../openstack/preflight/check";
import {
  type ClusterChange,
  createsMachines,
  type Finding,
  type Infrastructure,
  notChecked,
  type PoolChange,
  type Template,
} from "../openstack/preflight/demand";
import { enforcePreflight } from "../openstack/preflight/enforce";
import { MANAGED_SECURITY_GROUPS } from "../openstack/preflight/infrastructure";
import { checkHelmFlavors, checkHelmImage } from "./helm-needs";
import { type Driver, driverOf, mayBe } from "./model/driver";
import type { MagnumChange } from "./model/edit";
import { groupNamed } from "./model/groups";
import { firstSize, type Live, type WireGroup, type WireTemplate } from "./model/wire";
import { type Connection, once } from "./server/connection";
import { declaredTemplate, listClusters } from "./server/reads";
import { type ClusterSpec, MASTERS, type NodeGroup, WORKERS } from "./spec";

const PROPERTIES = { flavor: "the flavor", image: "the image" };

const known = (value: unknown): string | undefined =>
  typeof value === "string" && !isUnknown(value) ? value : undefined;

/** The driver decides on root volumes, and usually makes the network. */
const templateOf = (flavor: unknown, image: unknown): Template => ({ flavor: known(flavor), image: known(image) });

const resizing = (pool: string, template: Template, existing: number, desired: number): PoolChange => ({
  pool,
  template,
  existing,
  desired,
  replaced: 0,
  surge: 0,
  maxUnavailable: 0,
});

const adding = (pool: string, template: Template, count: unknown): PoolChange => ({
  ...resizing(pool, template, 0, typeof count === "number" ? count : 0),
  mayCreate: true,
});

const removing = (group: WireGroup, count = group.node_count): PoolChange =>
  resizing(group.name, templateOf(group.flavor_id, group.image_id), count, 0);

function creation(spec: ClusterSpec, template: WireTemplate | undefined): PoolChange[] {
  const [flavor, image] = [spec.flavorId ?? template?.flavor_id, template?.image_id];
  const groups = entriesOf(spec.nodeGroups).filter(([, group]) => isFields(group));
  return [
    adding(MASTERS, templateOf(spec.masterFlavorId ?? template?.master_flavor_id, image), spec.masterCount ?? 1),
    adding(WORKERS, templateOf(flavor, image), firstSize(spec)),
    ...groups.map(([pool, group]) =>
      adding(pool, templateOf(group.flavorId ?? flavor, group.imageId ?? image), firstSize(group)),
    ),
  ];
}

const isUpgrade = ({ edit }: MagnumChange): boolean => edit?.action === "upgrade";

/** Only exact counts are taken. An upgrade's surge is its driver's affair, so only the new image is checked. */
function update(live: Live, changes: MagnumChange[], spec: ClusterSpec): PoolChange[][] {
  const [growing, shrinking]: [PoolChange[], PoolChange[]] = [[], []];
  const upgrading = changes.some(isUpgrade);
  for (const { pool, edit, effect, machines, unchecked } of changes) {
    if (pool === undefined || !edit || edit.action === "upgrade") continue;
    const count = unchecked.length === 0 ? machines?.count : undefined;
    const group = groupNamed(live, pool);
    const { flavorId, imageId }: NodeGroup = own(spec.nodeGroups, pool) ?? {};
    const flavor = group?.flavor_id ?? flavorId ?? live.cluster.flavor_id;
    // A group may go on naming an image that an upgrade has replaced, so only a new group's is checked.
    const image = group ? undefined : (imageId ?? (upgrading ? undefined : live.template?.image_id));
    if (effect === "scales") growing.push(adding(pool, templateOf(flavor, image), count));
    else if (effect === "deletes" && group && count) shrinking.push(removing(group, count));
  }
  const upgraded = upgrading && live.target ? live.groups : [];
  const withNewImage = upgraded.map((group) =>
    adding(group.name, templateOf(group.flavor_id, live.target?.image_id), 0),
  );
  return [growing, shrinking, withNewImage];
}

/** The template decides on the driver, so a new cluster gets that of any other with the same template. */
async function driverFor(magnum: Connection, template: WireTemplate | undefined): Promise<Driver> {
  const clusters = template ? await once(magnum.http, ["clusters"], () => listClusters(magnum)).catch(() => []) : [];
  const drivers = clusters
    .filter(({ cluster_template_id }) => cluster_template_id === template?.uuid)
    .map(({ stack_id }) => driverOf(stack_id));
  return drivers.find((driver) => driver !== "unknown") ?? "unknown";
}

/** What every driver makes for a cluster. */
function clusterInfrastructure(spec: ClusterSpec, template: WireTemplate | undefined): Infrastructure {
  const given = [spec.fixedNetwork, spec.fixedSubnet, template?.fixed_network, template?.fixed_subnet].some(Boolean);
  return { ...MANAGED_SECURITY_GROUPS, ...(template && !given && { networks: 1, subnets: 1, routers: 1 }) };
}

/** Asks OpenStack whether it can boot the machines that a create, a resize or an upgrade adds. */
export async function preflight(
  magnum: Connection,
  live: Live | undefined,
  changes: MagnumChange[],
  context: PreflightContext<ClusterSpec, Live>,
): Promise<Fields | undefined> {
  const { spec, replacing, key, finished, hints, preview } = context;
  const reference = live ? undefined : known(spec.clusterTemplate);
  // The create itself reports a template that cannot be read.
  const template = reference ? await declaredTemplate(magnum, reference).catch(() => undefined) : undefined;
  const driver = live ? driverOf(live.cluster.stack_id) : await driverFor(magnum, template);
  // The Helm driver alone gives its groups no server group.
  const hasServerGroups = driver !== "helm";
  const inServerGroup = (change: PoolChange): PoolChange => {
    if (!hasServerGroups || !createsMachines(change)) return change;
    const group = live && groupNamed(live, change.pool);
    return { ...change, serverGroupSize: (group?.node_count ?? 0) + change.desired };
  };
  const stages = live
    ? update(live, changes, spec)
    : [...(replacing ? [replacing.groups.map((group) => removing(group))] : []), creation(spec, template)];
  const newGroups = stages.flat().filter(({ pool, mayCreate }) => mayCreate && !(live && groupNamed(live, pool)));
  const serverGroups = hasServerGroups ? newGroups.length - (replacing?.groups.length ?? 0) : 0;
  const newTemplate = changes.some(isUpgrade) ? live?.target : template;
  const change: ClusterChange = {
    key,
    stages: stages.map((stage) => stage.map(inServerGroup)),
    infrastructure: {
      // A cluster that is deleted first gives back what the new one takes.
      ...(!live && !replacing && clusterInfrastructure(spec, template)),
      ...(serverGroups > 0 && { server_groups: serverGroups }),
    },
    checkPlatform: (lookup) =>
      mayBe(driver, "helm")
        ? [...checkHelmFlavors(lookup, newGroups), ...checkHelmImage(lookup, known(newTemplate?.image_id))]
        : [],
    finished,
    wave: hints.wave,
    properties: PROPERTIES,
    acceptsIds: true,
  };
  const report = await enforcePreflight({
    settings: magnum.settings,
    login: () => Promise.resolve(magnum.cloud),
    change,
    preview,
    warn: (message, kind) => context.warn(message, kind),
  });
  return report && { ...report };
}

/** The image that a group's next machine boots, if that is certain. Only the Vexxhost driver keeps `image_id` current. */
function imageOf({ cluster, template }: Live, group: WireGroup): string | undefined {
  const driver = driverOf(cluster.stack_id);
  if (driver === "vexxhost") return known(group.image_id);
  return driver === "helm" || group.is_default || group.image_id === template?.image_id
    ? known(template?.image_id)
    : undefined;
}

/** Whether a node group could boot one more machine now: no finding means yes. */
export async function checkReplacement(magnum: Connection, live: Live, group: WireGroup): Promise<Finding[]> {
  const image = imageOf(live, group);
  const stages = [[resizing(group.name, templateOf(group.flavor_id, image), 0, 1)]];
  const change = { key: group.uuid, stages, properties: PROPERTIES, acceptsIds: true };
  const report = await checkChange(magnum.http.session, () => Promise.resolve(magnum.cloud), change, "alone");
  return [...report!.findings, ...(image ? [] : [notChecked("the image", "Magnum does not show which one is in use")])];
}
