import { magnumSubject } from "../magnum-rig/preview-subject";
import { previewCheck } from "../preview-check/check";
import { FULL } from "../support/full";

// Magnum counts no machines, so every line that follows a failure or concerns the autoscaler says "may".
const [fixed, autoscaled] = [{ leastExactShare: 0.6 }, { leastExactShare: 0.3 }];

// Each step costs Magnum several seconds of CPU.
(FULL ? describe : describe.skip)("the generated check", () => {
  previewCheck("Magnum, as the Vexxhost driver", magnumSubject("vexxhost"), { steps: 60, ...fixed });
  previewCheck("Magnum, as the Heat driver", magnumSubject("heat"), { steps: 30, seed: 11, ...fixed });
  previewCheck("Magnum, on the real Helm driver", magnumSubject("real helm"), { steps: 30, seed: 21, ...fixed });
  for (const [index, driver] of (["vexxhost", "helm"] as const).entries()) {
    const subject = magnumSubject(driver, { autoscaled: true });
    previewCheck(`Magnum, autoscaled, as ${driver}`, subject, { steps: 30, seed: 31 + 10 * index, ...autoscaled });
  }
});
