import { FULL } from "../support/full";
import { openCapi } from "./capi";
import { previewCheck } from "./check";

previewCheck("any ClusterClass", openCapi, { steps: FULL ? 20 : 5, lanes: 1, seed: 4 });
