import { type Endpoint, Http } from "../../core/http/client";
import { trustFrom } from "../../core/http/transport";
import { Settings } from "../../core/settings";
import { isDeleting } from "../../magnum/model/groups";
import type { WireCluster } from "../../magnum/model/wire";
import { checkReplacement } from "../../magnum/preflight";
import { connect, type Connection } from "../../magnum/server/connection";
import { complete, listClusters, withGroups } from "../../magnum/server/reads";
import { type Account, readAccount } from "../../openstack/account";
import { keystoneUrl, openCloud } from "../../openstack/cloud";
import { checkNetwork } from "./network";
import { checkCatalog, describeLogin, explainKeystoneFailure } from "./openstack";
import { NO_POOLS, REPLACEMENT, replacementOutcome } from "./replacement";
import { type Examine, explainSettings, fail, failOptional, type Outcome, pass, unknown } from "./report";

async function checkGroups(magnum: Connection, cluster: WireCluster): Promise<Outcome[]> {
  const live = complete(await withGroups(magnum, cluster, { requester: { project: "", stack: "", name: "" } }));
  return Promise.all(
    (live?.groups ?? []).map(async (group) =>
      replacementOutcome(`${cluster.name}/${group.name}`, await checkReplacement(magnum, live!, group)),
    ),
  );
}

export const examine: Examine = async (report, session, { connection }) => {
  let settings: Settings;
  let account: Account;
  let keystone: Endpoint;
  let magnum: Connection;
  let clusters: WireCluster[] = [];

  await report.require(
    "settings",
    async () => {
      settings = new Settings(session, "magnum", connection);
      account = await readAccount(settings);
      // Making a client refuses plain HTTP off loopback.
      keystone = new Http({ baseUrl: keystoneUrl(settings, account), trust: trustFrom(settings, account) }, session)
        .endpoint;
      return pass(describeLogin(account), keystone.baseUrl);
    },
    explainSettings,
  );
  await checkNetwork(report, session, () => keystone);
  await report.require(
    "Keystone",
    async () => pass("it accepts the login", `project ${(await openCloud(settings, account)).project.name}`),
    explainKeystoneFailure,
  );
  await report.require(
    "API versions",
    async () => {
      magnum = await connect(session, connection);
      return pass(`Magnum serves the microversion 1.${magnum.microversion}`, magnum.place);
    },
    (error) =>
      fail("no usable Magnum was found", "Check the login's region and interface, or set MAGNUM_ENDPOINT.", error),
  );
  await report.require(
    "project",
    async () => {
      clusters = await listClusters(magnum);
      return pass(`its clusters may be listed, and it has ${clusters.length}`);
    },
    (error) =>
      fail("its clusters cannot be listed", "Ask an administrator for the role `member` in the project.", error),
  );
  await report.check("create", () =>
    magnum.byApplicationCredential
      ? failOptional(
          "Magnum usually cannot create a cluster for an application credential",
          "Create clusters with a password. The credential can change and delete them.",
        )
      : unknown("Magnum has no dry run", "Try a small cluster."),
  );
  await report.check("OpenStack", () => checkCatalog(magnum.cloud));
  const staying = clusters.filter((cluster) => !isDeleting(cluster));
  if (staying.length === 0) await report.check(REPLACEMENT, () => NO_POOLS);
  for (const cluster of staying) await report.check(REPLACEMENT, () => checkGroups(magnum, cluster));
};
