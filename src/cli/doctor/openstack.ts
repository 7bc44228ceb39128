import { Refusal } from "../../core/errors";
import type { Account, Method } from "../../openstack/account";
import type { Cloud } from "../../openstack/cloud";
import { SecondFactorRequired } from "../../openstack/keystone";
import { fail, failOptional, type Outcome, pass } from "./report";

const METHODS: Record<Method, string> = {
  password: "a password",
  applicationCredential: "an application credential",
  token: "a Keystone token",
};

const SOURCES = { environment: "the environment", cloud: "clouds.yaml", config: "stack config" };

/** What the preflight asks, with each service's names in the catalog. */
const SERVICES = { Nova: ["compute"], Glance: ["image"], Neutron: ["network"], Cinder: ["block-storage", "volumev3"] };

export const describeLogin = ({ method, source }: Account): string => `${METHODS[method!]} from ${SOURCES[source!]}`;

export function explainKeystoneFailure(error: unknown): Outcome {
  if (error instanceof SecondFactorRequired) {
    return fail(
      "it asks for a second factor",
      "Log in with a token from `openstack token issue`, as in OS_TOKEN.",
      error,
    );
  }
  if (error instanceof Refusal) {
    const fix = "Check the user, the secret, the project and the domains. Repeated failures may lock the user out.";
    return fail("it refuses the login", fix, error);
  }
  return fail(
    "the login does not work",
    "Check that the auth URL is Keystone's, and that the login names a project.",
    error,
  );
}

export function checkCatalog(cloud: Cloud): Outcome {
  const missing = Object.entries(SERVICES).flatMap(([name, types]) => (cloud.url(...types) ? [] : name));
  if (missing.length === 0) return pass("the catalog has what the preflight asks", `project ${cloud.project.name}`);
  return failOptional(
    `the catalog has no ${missing.join(", ")} here`,
    "Check the login's region and interface. Until then the preflight leaves that part unchecked.",
  );
}
