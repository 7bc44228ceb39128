import { autoscalerRange, hasAutoscaler, scalingOf, sizingOf } from "../../magnum/model/autoscaling";
import { hasFailed, isBusy, isDeleting, laggingAt } from "../../magnum/model/groups";
import { ownerOf } from "../../magnum/model/labels";
import { factsOf, poolStatusOf } from "../../magnum/model/observe";
import { readiness } from "../../magnum/model/readiness";
import type { Live, WireGroup } from "../../magnum/model/wire";
import { connect } from "../../magnum/server/connection";
import { listClusters, withGroups } from "../../magnum/server/reads";
import { MASTERS } from "../../magnum/spec";
import { type ClusterReport, type OpenReader, type PoolReport, stackName, type Health, healthFrom } from "./report";

/** A reader that owns nothing may speak of every group. */
const NOBODY = { requester: { project: "", stack: "", name: "" } };

function groupHealth(group: WireGroup): Health {
  if (isDeleting(group)) return { state: "deleting" };
  if (!hasFailed(group) && !isBusy(group)) return { state: "ready" };
  const reason = [group.status, group.status_reason].filter(Boolean).join(": ");
  return { state: hasFailed(group) ? "failed" : "waiting", reason };
}

function poolReport(group: WireGroup, live: Live): PoolReport {
  const sizing = sizingOf(group);
  const scaling = scalingOf(live, group.name);
  const bounded = group.name !== MASTERS && hasAutoscaler(scaling.labels) && scaling.driver === "heat";
  return {
    name: group.name,
    ...poolStatusOf(group, live),
    autoscale: bounded ? { min: sizing.min, max: sizing.max } : autoscalerRange(sizing, scaling),
    version: laggingAt(group, live)?.replace(/^v/, ""),
    // The Helm driver builds every group from the template's image, and stores another.
    image: (scaling.driver === "helm" ? live.template?.image_id : (group.image_id as string | null)) ?? undefined,
    ...groupHealth(group),
  };
}

function reportOf(live: Live): ClusterReport {
  const { cluster, groups, groupsError } = live;
  const { name, uid, endpoint, status, liveVersion = "" } = factsOf(cluster);
  const everything = {
    name,
    clusterTemplate: "",
    nodeGroups: Object.fromEntries(groups.map(({ name }) => [name, {}])),
  };
  const health = healthFrom(readiness(live, everything), isDeleting(cluster));
  return {
    name,
    uid,
    phase: status,
    version: liveVersion,
    endpoint,
    stack: stackName(ownerOf(cluster.labels)),
    ...(groupsError && health.state === "ready"
      ? { state: "unchecked", reason: `its node groups could not be read: ${groupsError.message}` }
      : health),
    pools: groups.map((group) => poolReport(group, live)),
  };
}

export const open: OpenReader = async (session, { connection }) => {
  const magnum = await connect(session, connection);
  return {
    place: magnum.place,
    async read({ name, machines }) {
      if (machines) session.warn("Magnum's API does not list machines.");
      const named = (await listClusters(magnum)).filter(
        (cluster) => name === undefined || [cluster.name, cluster.uuid].includes(name),
      );
      const lives = await Promise.all(named.map((cluster) => withGroups(magnum, cluster, NOBODY)));
      return lives.filter((live) => live !== undefined).map(reportOf);
    },
  };
};
