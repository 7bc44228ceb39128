import { openHyperShiftSubject } from "../hypershift/preview-subject";
import { previewCheck } from "../preview-check/check";
import { FULL } from "../support/full";

previewCheck("HyperShift", openHyperShiftSubject, { steps: FULL ? 300 : 12 });
