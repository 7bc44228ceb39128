import { endToEnd } from "../support/end-to-end";
import { lifecycle } from "../support/lifecycle";

endToEnd("the real CLI takes the packed package through up, refresh, a change and destroy", lifecycle);
