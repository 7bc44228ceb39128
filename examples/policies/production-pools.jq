# One change may replace or delete at most 20% of a pool in a cluster that is labelled env=production.
# Whatever the review does not know counts against the change.
#
#   PCDK_PLAN=json pulumi preview --json --show-replacement-steps | npx pcdk review --json > review.json
#   jq -n -r -f production-pools.jq review.json

def most_percent: 20;

# Of a map of labels. `null` stands for what is secret or not known.
def may_be_production: . == null or (has("env") and (.env == null or .env == "production"));

def too_many_machines:
  map(select(.effect | IN("replaces", "deletes", "rolls")))
  | map(select(any(.labels, .newLabels; may_be_production)))
  | group_by([.cluster, .pool])[]
  | "\(.[0].cluster), pool \(.[0].pool)" as $pool
  | (map(.machines) | add) as $machines
  | (map(.poolSize) | min) as $size
  | if .[0].pool == null then "\(.[0].cluster): the change takes machines of the control plane or the whole cluster"
    elif any(.action == "delete") then "\($pool): it is removed"
    elif any(.machines == null or .atLeast or .poolSizeFrom != "server") then "\($pool): its share is not known"
    elif $machines * 100 > $size * most_percent then "\($pool): \($machines) of \($size) machines"
    else empty
    end;

# Otherwise the next change would escape this policy.
def lost_label:
  .[]
  | select(.action != "delete" and .labels.env == "production" and (.newLabels | may_be_production | not))
  | "\(.cluster): it loses the label env=production";

input
| [
    (.unreadable[].clusters[] | "\(.cluster): the change cannot be read"),
    ([.changes[] | {action, effect, pool} + .clusters[]] | too_many_machines, lost_label)
  ]
| if length == 0 then "The change is within the policy." else unique | map(. + "\n") | add | halt_error(1) end
