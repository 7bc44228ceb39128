import { nodePoolBackend } from "../capi/node-pool-backend";
import { pcdFlavor } from "./flavor";

export const backend = nodePoolBackend(pcdFlavor);
