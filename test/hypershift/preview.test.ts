import { previewCheck } from "../preview-check/check";
import { seeds } from "../support/suite";
import { openHyperShiftSubject } from "./preview-subject";

// A NodePool does not say how many of its machines are old, so while they are moving its lines give only bounds.
previewCheck("HyperShift", openHyperShiftSubject, { steps: seeds(24, 300), counts: false });
