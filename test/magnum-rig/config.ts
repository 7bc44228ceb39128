import { writeFileSync } from "node:fs";
import { join } from "node:path";

const PASTE = `
[pipeline:main]
pipeline = request_id token api
[filter:request_id]
paste.filter_factory = oslo_middleware:RequestId.factory
[filter:token]
paste.filter_factory = magnum.api.middleware.auth_token:AuthTokenMiddleware.factory
acl_public_routes = /, /v1
[app:api]
paste.app_factory = magnum.api.app:app_factory
`;

/** Seconds from one health poll to the next. Magnum's default is 60, and it syncs statuses six times as often. */
export const HEALTH_POLL = { fake: 1, real: 3 };

/** Writes what both releases of Magnum are configured with, followed by `more`. */
export function writeConfig(folder: string, keystone: string, more: string) {
  const login = `
auth_url = ${keystone}
auth_type = password
username = admin
password = admin
project_name = admin
user_domain_id = default
project_domain_id = default`;
  writeFileSync(join(folder, "paste.ini"), PASTE);
  writeFileSync(
    join(folder, "magnum.conf"),
    `
[DEFAULT]
host = rig
state_path = ${folder}
transport_url = fake:/
periodic_interval_max = 1
[api]
api_paste_config = ${folder}/paste.ini
# Small, so that a few clusters or node groups need several pages.
max_limit = 3
[database]
connection = sqlite:///${folder}/magnum.db?timeout=30
sqlite_synchronous = false
[certificates]
cert_manager_type = x509keypair
[x509]
# Each cluster gets several keys, and longer ones take an eighth of Magnum's time.
rsa_key_size = 1024
[cluster]
temp_cache_dir = ${folder}/certificates
[oslo_messaging_notifications]
driver = noop
[keystone_auth]${login}
[keystone_authtoken]${login}
www_authenticate_uri = ${keystone}
interface = public
${more}`,
  );
}
