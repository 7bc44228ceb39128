import { capiSubject } from "./capi";
import { previewCheck } from "./check";

previewCheck("classes with a hosted control plane", capiSubject(["quick-start", "mixed-workers"]), {
  steps: 40,
  lanes: 4,
  seed: 4,
});
