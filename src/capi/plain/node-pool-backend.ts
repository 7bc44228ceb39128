import { nodePoolBackend } from "../node-pool-backend";
import { plainFlavor } from "./flavor";

export const backend = nodePoolBackend(plainFlavor);
