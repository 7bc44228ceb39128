import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { startApiServer } from "../rig/apiserver";

export function readCrd(plural: "hostedclusters" | "nodepools") {
  const file = join(process.env.HYPERSHIFT_CRDS ?? "", `hypershift-${plural}.yaml`);
  if (!process.env.HYPERSHIFT_CRDS || !existsSync(file)) {
    throw new Error(
      `Set HYPERSHIFT_CRDS to a folder with hypershift-${plural}.yaml; see docs/contributing/testing.md.`,
    );
  }
  return parse(readFileSync(file, "utf8"));
}

/** A kube-apiserver with HyperShift's CRDs and no operator. Each test brings its own. */
export async function startManagementCluster() {
  const definitions = [readCrd("hostedclusters"), readCrd("nodepools")];
  const { installCrds, stop, url, caFile, token, kubeconfig, clientCertificate, folder } = await startApiServer();
  await installCrds(definitions).catch(async (error) => {
    await stop();
    throw error;
  });
  return { address: { url, caFile, token, kubeconfig, clientCertificate, folder }, stop };
}
