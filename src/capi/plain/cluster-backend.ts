import { clusterBackend } from "../cluster-backend";
import { plainFlavor } from "./flavor";

export const backend = clusterBackend(plainFlavor);
