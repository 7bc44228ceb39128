"""Serves one OpenStack API on loopback, with its workers as threads: serve.py --service=NAME --folder=FOLDER.

The folder holds NAME.conf and ports.json, which launch.ts writes.
"""

import argparse
import json
import os
import socketserver
import sqlite3
import sys
import time
import traceback
import urllib.request
from wsgiref import simple_server

parser = argparse.ArgumentParser()
parser.add_argument("--service", required=True)
parser.add_argument("--folder", required=True)
options = parser.parse_args()
folder = options.folder
with open(f"{folder}/ports.json") as file:
    ports = json.load(file)
config_file = f"{folder}/{options.service}.conf"
# Every service parses the command line again.
sys.argv[1:] = ["--config-file", config_file]
os.environ.update(TMPDIR=f"{folder}/tmp", no_proxy="127.0.0.1")
os.environ[f"OS_{options.service.upper()}_CONFIG_DIR"] = folder


def stay_on_own_ports(event, arguments):
    """The services have defaults that name other hosts, such as a cache and a DNS server."""
    if event in {"socket.connect", "socket.sendto", "socket.bind"}:
        if arguments[1] not in [("127.0.0.1", port) for port in ports.values()]:
            raise OSError(f"{arguments[1]} is not one of the test's services")
    if event in {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}:
        if arguments[0] != "127.0.0.1":
            raise OSError(f"{arguments[0]} is not loopback")


def database_url(name):
    return f"sqlite:///{folder}/{name}.db?timeout=60"


def create_tables(metadata):
    """Glance's and Neutron's migrations do not run on SQLite."""
    import sqlalchemy

    metadata.create_all(sqlalchemy.create_engine(database_url(options.service)))


def lock_at_begin():
    """SQLite fails a transaction that read and then writes while another does, so each takes the lock first."""
    import sqlalchemy

    def immediate(_connection, _cursor, statement, parameters, _context, _many):
        return ("BEGIN IMMEDIATE" if statement == "BEGIN" else statement), parameters

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", immediate, retval=True)


def await_services(*names):
    for name in names:
        while True:
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{ports[name]}/").close()
                break
            except urllib.error.HTTPError:
                break
            except OSError:
                time.sleep(0.5)


def keystone():
    from keystone.common.sql import upgrades
    from keystone.wsgi.api import application

    upgrades.offline_sync_database_to_version()
    from keystone.cmd import bootstrap
    from keystone.server import backends

    # A second loading, which the bootstrapper would do, is an error.
    backends.load_backends = lambda: None
    setup = bootstrap.Bootstrapper()
    for field in ["admin_username", "admin_password", "admin_role_name", "project_name"]:
        setattr(setup, field, "admin")
    setup.region_id = "RegionOne"
    setup.service_name = "keystone"
    setup.public_url = f"http://127.0.0.1:{ports['keystone']}/v3"
    setup.bootstrap()
    return application


def placement():
    from placement.wsgi.api import application

    return application


def glance():
    from glance.db.sqlalchemy.models import BASE

    create_tables(BASE.metadata)
    os.symlink(config_file, f"{folder}/glance-api.conf")
    from glance.wsgi.api import application

    return application


def neutron():
    os.environ["OS_NEUTRON_CONFIG_FILES"] = "neutron.conf"
    from oslo_service import backend

    backend.init_backend(backend.BackendType.THREADING)
    from neutron.db.migration.models import head
    from neutron.tests.unit.plugins.ml2.drivers import mechanism_logger

    def bind_without_a_switch(_driver, context):
        context.set_binding(context.segments_to_bind[0]["id"], "ovs", {}, status="ACTIVE")

    mechanism_logger.LoggerMechanismDriver.bind_port = bind_without_a_switch
    create_tables(head.get_metadata())
    from neutron.wsgi.api import application

    return application


def cinder():
    import cinder.monkey_patch

    cinder.monkey_patch.patch(backend="threading")
    lock_at_begin()
    from cinder.wsgi import wsgi

    wsgi.objects.register_all()
    wsgi.CONF(sys.argv[1:], project="cinder")
    from cinder.db import migration
    from cinder.service import Service

    migration.db_sync()
    from cinder.wsgi.api import application

    Service.create(binary="cinder-scheduler").start()
    Service.create(binary="cinder-volume", host="host@empty", service_name="empty").start()
    return application


def nova():
    import nova.monkey_patch

    nova.monkey_patch.patch(backend="threading")
    lock_at_begin()
    from nova import context, objects
    from nova.api.openstack import wsgi_app
    from nova.db import migration
    from nova.service import Service

    files = [f"{sys.prefix}/etc/nova/api-paste.ini", config_file]
    os.environ["OS_NOVA_CONFIG_FILES"] = ";".join(files)
    wsgi_app.init_global_data(files, "osapi_compute", "nova-api")
    for database in ["api", "main"]:
        migration.db_sync(database=database)
    # Cell 0 holds the servers that found no host. Copying the empty tables is quicker than migrating again.
    sqlite3.connect(f"{folder}/nova.db").backup(sqlite3.connect(f"{folder}/cell0.db"))
    admin = context.get_admin_context()
    cells = {"cell0": objects.CellMapping.CELL0_UUID, "nova": "00000000-0000-4000-8000-000000000001"}
    for name, uuid in cells.items():
        cell = objects.CellMapping(admin, name=name, uuid=uuid, transport_url="fake:/")
        cell.database_connection = database_url(name)
        cell.create()
    await_services("keystone", "placement", "neutron")
    while not os.path.exists(f"{folder}/catalog-ready"):
        time.sleep(0.5)
    for worker in ["conductor", "scheduler", "compute"]:
        Service.create(binary=f"nova-{worker}", topic=worker).start()
    objects.host_mapping.discover_hosts(admin)
    from nova.wsgi.osapi_compute import application

    return application


class OneAtATime(simple_server.WSGIServer):
    request_queue_size = 256


class Threaded(socketserver.ThreadingMixIn, OneAtATime):
    daemon_threads = True


def main():
    sys.addaudithook(stay_on_own_ports)
    for name in [options.service] + (["nova-api"] if options.service == "nova" else []):
        with sqlite3.connect(f"{folder}/{name}.db") as database:
            database.execute("PRAGMA journal_mode=WAL")
        database.close()
    start = {each.__name__: each for each in [keystone, placement, glance, neutron, cinder, nova]}[options.service]
    # Only these two call back into each other.
    server = Threaded if start in (cinder, nova) else OneAtATime
    simple_server.make_server("127.0.0.1", ports[options.service], start(), server).serve_forever()


try:
    main()
except BaseException:
    traceback.print_exc()
    # A normal exit would wait for the workers' threads.
    os._exit(1)
