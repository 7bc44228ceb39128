export const SERVICES = ["keystone", "placement", "glance", "neutron", "cinder", "nova"] as const;
export type Service = (typeof SERVICES)[number];

type Sections = Record<string, Record<string, string | number | boolean>>;

export interface RigOptions {
  /** Nova takes its limits from Keystone. Default: classic quota. */
  unifiedLimits?: boolean;
}

/** Each service's configuration file. All that they write is in `folder`, and they need no broker and no cache. */
export function configFiles(
  folder: string,
  prefix: string,
  urls: Record<Service, string>,
  { unifiedLimits }: RigOptions = {},
): Record<Service, string> {
  const database = (name: string) => ({
    connection: `sqlite:///${folder}/${name}.db?timeout=60`,
    sqlite_synchronous: false,
  });
  const login = {
    auth_type: "password",
    auth_url: urls.keystone,
    username: "admin",
    password: "admin",
    user_domain_id: "default",
  };
  const admin = { ...login, project_name: "admin", project_domain_id: "default" };
  const store = (name: string) => ({ filesystem_store_datadir: `${folder}/${name}` });
  const keys = { key_repository: `${folder}/keys` };
  const own: Record<Service, Sections> = {
    keystone: {
      fernet_tokens: keys,
      fernet_receipts: keys,
      credential: keys,
      identity: { password_hash_rounds: 4 },
      token: { expiration: 86_400 },
      cache: { backend: "dogpile.cache.memory" },
    },
    placement: { placement_database: { ...database("placement"), sync_on_startup: true } },
    glance: {
      DEFAULT: { enabled_backends: "files:file", enabled_import_methods: "[glance-direct]" },
      paste_deploy: { flavor: "keystone", config_file: `${prefix}/etc/glance/glance-api-paste.ini` },
      glance_store: { default_backend: "files" },
      files: store("images"),
      os_glance_staging_store: store("staging"),
      os_glance_tasks_store: store("tasks"),
    },
    neutron: {
      DEFAULT: {
        core_plugin: "ml2",
        api_paste_config: `${prefix}/etc/neutron/api-paste.ini`,
        dhcp_agent_notification: false,
        notify_nova_on_port_data_changes: false,
        notify_nova_on_port_status_changes: false,
      },
      ml2: {
        mechanism_drivers: "logger",
        extension_drivers: "port_security",
        type_drivers: "local",
        project_network_types: "local",
      },
    },
    cinder: {
      DEFAULT: {
        enabled_backends: "empty",
        api_paste_config: `${prefix}/etc/cinder/api-paste.ini`,
        resource_query_filters_file: `${prefix}/etc/cinder/resource_filters.json`,
        glance_api_servers: urls.glance,
        verify_glance_signatures: "disabled",
        scheduler_driver_init_wait_time: 1,
      },
      empty: { volume_driver: "empty_volumes.Driver" },
    },
    nova: {
      // On a busy machine a late heartbeat must not make the only host count as down.
      DEFAULT: { compute_driver: "fake.FakeDriver", service_down_time: 3600, report_interval: 600 },
      api_database: database("nova-api"),
      wsgi: { api_paste_config: `${prefix}/etc/nova/api-paste.ini` },
      vnc: { enabled: false },
      placement: admin,
      neutron: admin,
      ...(unifiedLimits && {
        quota: { driver: "nova.quota.UnifiedLimitsDriver" },
        oslo_limit: {
          ...login,
          system_scope: "all",
          endpoint_service_type: "compute",
          endpoint_region_name: "RegionOne",
        },
      }),
    },
  };
  const fileOf = (service: Service) => {
    const sections: Sections = {
      database: database(service),
      keystone_authtoken: { ...admin, www_authenticate_uri: urls.keystone, interface: "public" },
      service_user: { ...admin, send_service_user_token: true },
      oslo_concurrency: { lock_path: `${folder}/tmp` },
      oslo_messaging_notifications: { driver: "noop" },
      ...own[service],
      DEFAULT: {
        host: "host",
        my_ip: "127.0.0.1",
        state_path: folder,
        transport_url: "fake:/",
        ...own[service].DEFAULT,
      },
    };
    return Object.entries(sections)
      .flatMap(([name, options]) => [`[${name}]`, ...Object.entries(options).map((option) => option.join(" = "))])
      .join("\n");
  };
  return Object.fromEntries(SERVICES.map((service) => [service, fileOf(service)])) as Record<Service, string>;
}
