import { OPENSTACK_MACHINES, OPENSTACK_SERVERS } from "../../capi/api/kinds";
import type { Connection } from "../../capi/client/connection";
import type { Live, LivePool } from "../../capi/model/cluster";
import { deploymentsOf } from "../../capi/model/counts";
import { type Endpoint, Http } from "../../core/http/client";
import { trustFrom } from "../../core/http/transport";
import type { Session } from "../../core/session";
import { locate, type PcdConnection } from "../../pcd/connect";
import { type Credential, credentialFor } from "../../pcd/credential";
import { pcdFlavor } from "../../pcd/flavor";
import { HOSTS, idleHosts } from "../../pcd/hosts";
import { checkReplacement } from "../../pcd/preflight";
import { openConnection } from "../../pcd/reads";
import { infrastructureOf } from "../../pcd/topology";
import { checkClusterApi, checkPools } from "./cluster-api";
import { checkDrains } from "./drain";
import { checkListing } from "./kube";
import { checkNetwork } from "./network";
import { checkCatalog, describeLogin, explainKeystoneFailure } from "./openstack";
import { cannotReplace, replacementOutcome } from "./replacement";
import { type Examine, explainSettings, fail, failOptional, type Outcome, pass, unknown } from "./report";

async function checkProject(connection: PcdConnection): Promise<Outcome> {
  const otherwise = "Until then no flavor, image or quota is checked.";
  try {
    const cloud = await connection.cloud();
    if (cloud) return checkCatalog(cloud);
    return unknown("there is no login to the clusters' project", `Source its openrc file. ${otherwise}`);
  } catch (error) {
    return failOptional("the login does not work", `Check the login and its auth URL. ${otherwise}`, error);
  }
}

async function checkPool(
  session: Session,
  connection: PcdConnection & Connection,
  live: Live,
  pool: LivePool,
  subject: string,
): Promise<Outcome> {
  const { version, variables } = live.cluster.topology;
  const { maxSurge } = deploymentsOf(live).get(pool.name)?.strategy ?? pool.rollingUpdate ?? {};
  const deletesFirst = maxSurge === 0 || maxSurge === "0%";
  if (infrastructureOf(variables) === "byoh") {
    const idle = await idleHosts(connection, live.cluster.metadata.name);
    if (!idle) return unknown("a pool was not checked", "Ask an administrator for `list` on byohosts.", subject);
    if (idle.free + idle.reserved > 0) return pass("a pool has a free host for it", subject);
    // Many sites keep no spare host on purpose.
    return { ...cannotReplace(subject, "no host is free. Register a spare one."), optional: true };
  }
  const effective = { ...variables, ...pool.variables };
  const request = { pool: pool.name, variables: effective, failureDomain: pool.failureDomain, deletesFirst };
  return replacementOutcome(subject, await checkReplacement(session, connection, version, request));
}

export const examine: Examine = async (report, session, address) => {
  let found: Awaited<ReturnType<typeof locate>>;
  let credential: Credential;
  let connection: PcdConnection & Connection;
  const endpoint = (): Endpoint => ({
    baseUrl: found.endpoint ?? found.target.origin,
    trust: trustFrom(found.settings, found.account),
  });

  await report.require(
    "settings",
    async () => {
      found = await locate(session, address);
      credential = credentialFor(found.settings, found.account, found.target);
      // Making a client refuses plain HTTP off loopback.
      const { baseUrl } = new Http(endpoint(), session).endpoint;
      return pass(credential.keystone ? describeLogin(found.account) : "a Dex token", baseUrl);
    },
    explainSettings,
  );
  await checkNetwork(report, session, endpoint);
  const notNeeded = unknown("not needed with a Dex token", "To try a login, unset the token.");
  await report.require(
    "Keystone",
    async () => {
      const login = await credential.keystone?.login();
      return login ? pass("it accepts the login", login.project && `project ${login.project.name}`) : notNeeded;
    },
    explainKeystoneFailure,
  );
  await report.require(
    "Dex",
    () => credential.token.get().then(() => (credential.keystone ? pass("it issues a token") : notNeeded)),
    (error) =>
      fail(
        "there is no token",
        "Set PCD_DEX_CONNECTOR for the user's domain, or give a Dex token in PCD_TOKEN.",
        error,
      ),
  );

  const open = async (): Promise<Connection> => (connection = await openConnection(session, address));
  const clusters = await checkClusterApi(report, open);
  await report.check("ByoHosts", () =>
    checkListing({ ...connection, ...HOSTS }, "previews do not warn when too few hosts are free"),
  );
  for (const [name, kind] of Object.entries({
    OpenStackServers: OPENSTACK_SERVERS,
    OpenStackMachines: OPENSTACK_MACHINES,
  })) {
    await report.check(name, () => checkListing({ ...connection, ...kind }, "a stall is explained with less"));
  }
  await report.check("OpenStack", () => checkProject(connection));
  await checkPools(report, clusters, (live, pool, subject) => checkPool(session, connection, live, pool, subject));
  await checkDrains(report, () => connection, clusters, pcdFlavor.rules);
};
