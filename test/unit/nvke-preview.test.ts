import { openNvkeSubject } from "../nvke/preview-subject";
import { previewCheck } from "../preview-check/check";
import { seeds } from "../support/suite";

previewCheck("NVKE", openNvkeSubject, { steps: seeds(20, 300) });
