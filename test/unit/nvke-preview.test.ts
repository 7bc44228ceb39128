import { openNvkeSubject } from "../nvke/preview-subject";
import { previewCheck } from "../preview-check/check";
import { FULL } from "../support/full";

previewCheck("NVKE", openNvkeSubject, { steps: FULL ? 300 : 20 });
