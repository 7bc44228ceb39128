import { clusterBackend } from "../capi/cluster-backend";
import { pcdFlavor } from "./flavor";

export const backend = clusterBackend(pcdFlavor);
