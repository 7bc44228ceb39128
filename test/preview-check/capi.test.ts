import { capiSubject } from "./capi";
import { previewCheck } from "./check";

previewCheck("classes with a hosted control plane", capiSubject(["quick-start", "mixed-workers"]), {
  steps: 60,
  lanes: 6,
  seed: 4,
});
