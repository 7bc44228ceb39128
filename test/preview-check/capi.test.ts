import { openCapi } from "./capi";
import { previewCheck } from "./check";

previewCheck("any ClusterClass", openCapi, { steps: 8, lanes: 1, seed: 4 });
