import { error, type Finding, type Template, warning } from "./demand";
import type { Inventory } from "./inventory";
import type { Network } from "./wire";
import { quoted } from "./wording";

/** The default of Neutron's `max_allowed_address_pair`, which no API shows. */
const MOST_PAIRS = 10;

const networkWithPairs = ({ networks }: Inventory, { networkID, addressPairs }: Template): Network | undefined =>
  addressPairs?.length ? networks?.find(({ id }) => id === networkID) : undefined;

function checkCount(_inventory: Inventory, { addressPairs = [] }: Template): Finding[] {
  if (addressPairs.length <= MOST_PAIRS) return [];
  const limit = `Neutron allows a port ${MOST_PAIRS} unless max_allowed_address_pair was raised`;
  return [error(`allowedAddressPairs has ${addressPairs.length} entries, and ${limit}. Merge them into wider CIDRs.`)];
}

function checkRepeats(_inventory: Inventory, { addressPairs = [] }: Template): Finding[] {
  const repeated = addressPairs.find((cidr, index) => cidr && addressPairs.indexOf(cidr) < index);
  return repeated
    ? [error(`allowedAddressPairs has ${quoted(repeated)} twice, which Neutron refuses. Remove one.`)]
    : [];
}

function checkOwner(inventory: Inventory, template: Template): Finding[] {
  const network = networkWithPairs(inventory, template);
  if (!network?.shared || !network.project_id || network.project_id === inventory.project) return [];
  const report = inventory.admin ? warning : error;
  const fault = `the network ${network.id} is another project's, and Neutron's default policy leaves them to its owner`;
  return [report(`allowedAddressPairs is set, but ${fault}. Remove them, or take a network of this project.`)];
}

function checkPortSecurity(inventory: Inventory, template: Template): Finding[] {
  const network = networkWithPairs(inventory, template);
  if (network?.port_security_enabled !== false) return [];
  const fault = `the network ${network.id} has no port security, which Neutron requires for them`;
  return [error(`allowedAddressPairs is set, but ${fault}. Remove them: such a network filters no address.`)];
}

/** Each reason for which Neutron refuses a port with allowed address pairs. */
export const ADDRESS_PAIR_CHECKS = [checkCount, checkRepeats, checkOwner, checkPortSecurity];
