declare const granted: unique symbol;

/** Whatever deletes or replaces a machine, a pool or a cluster takes one of these. Only this folder makes one. */
export interface Permit {
  readonly [granted]: true;
}
