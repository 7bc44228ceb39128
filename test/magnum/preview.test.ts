import { magnumSubject } from "../magnum-rig/preview-subject";
import { previewCheck } from "../preview-check/check";
import { inSuite, onlyIf, seeds, suite } from "../support/suite";

// Magnum counts no machines, so every line that follows a failure or concerns the autoscaler says "may".
const options = (steps: number, seed: number) => ({ steps, seed, counts: false });

const onFakeDriver = onlyIf(suite !== "magnum-helm", "it belongs to the suite magnum", previewCheck);
onFakeDriver("Magnum, as the Vexxhost driver", magnumSubject("vexxhost"), options(seeds(12, 60), 1));

// Each step costs Magnum several seconds of CPU.
const long = inSuite("long-seeds", previewCheck);
long("Magnum, as the Heat driver", magnumSubject("heat"), options(30, 11));
long("Magnum, autoscaled, as the Vexxhost driver", magnumSubject("vexxhost", { autoscaled: true }), options(30, 31));
long("Magnum, autoscaled, as the Helm driver", magnumSubject("helm", { autoscaled: true }), options(30, 41));

inSuite("magnum-helm", previewCheck)("Magnum, on the real Helm driver", magnumSubject("real helm"), options(30, 21));
