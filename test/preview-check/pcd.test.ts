import { rigOptions } from "../rig/address";
import { realServers } from "../support/platform";
import { seeds } from "../support/suite";
import { previewCheck } from "./check";
import { openPcd } from "./pcd";

// Each server gets sequences of its own. On 1.14, most steps go to the other classes.
const ON_RIG = { "1.10": { steps: 150, lanes: 10, seed: 121 }, "1.14": { steps: 20, lanes: 2, seed: 221 } };

previewCheck("PCD-K", openPcd, realServers ? ON_RIG[rigOptions.release] : { steps: seeds(200, 1000), lanes: 10 });
