import type { Change } from "../../core/plan/change";

export interface Bounds {
  min_node_count?: number;
  /** `null` removes it. */
  max_node_count?: number | null;
}

export interface Resize {
  action: "resize";
  count?: number;
  nodes?: string[];
  bounds?: Bounds;
  /** It takes capacity away, so it waits for the groups that gain some. */
  shrinks: boolean;
}

/** What to write to the group that a change names. */
export type Edit =
  | Resize
  | { action: "add" | "remove" }
  /** `again`: Magnum has stored the template already, but the upgrade failed. */
  | { action: "upgrade"; again?: boolean };

export type MagnumChange = Change<Edit>;
