import { rigOptions } from "../rig/address";
import { realServers } from "../support/platform";
import { previewCheck } from "./check";
import { openPcd } from "./pcd";

// Each server gets sequences of its own.
const seed = rigOptions.release === "1.10" ? 121 : 221;

previewCheck("PCD-K", openPcd, realServers ? { steps: 8, lanes: 1, seed } : { steps: 40 });
