import { openHyperShiftSubject } from "../hypershift/preview-subject";
import { previewCheck } from "../preview-check/check";
import { FULL } from "../support/full";

// A change to a pool whose machines are still moving may undo that move, so after a fault its lines say "may".
previewCheck("HyperShift", openHyperShiftSubject, FULL ? { steps: 300, leastExactShare: 0.8 } : { steps: 12 });
