import { rigOptions } from "../rig/address";
import { FULL } from "../support/full";
import { realServers } from "../support/platform";
import { previewCheck } from "./check";
import { openPcd } from "./pcd";

// Each server gets sequences of its own.
const seed = rigOptions.release === "1.10" ? 121 : 221;

previewCheck("PCD-K", openPcd, realServers ? { steps: FULL ? 20 : 5, lanes: 1, seed } : { steps: FULL ? 100 : 20 });
