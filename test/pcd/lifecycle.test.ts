import { endToEnd } from "../support/end-to-end";
import { lifecycle } from "../support/lifecycle";

endToEnd("the real CLI takes a cluster through its life on the real controllers", lifecycle);
