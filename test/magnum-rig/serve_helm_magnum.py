#!/usr/bin/env -S python -BWignore
"""A current Magnum with the real Helm driver: the API and the conductor in one process, as in serve_magnum.py."""
import argparse
import importlib
import os
import sqlite3
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

parser = argparse.ArgumentParser()
parser.add_argument("--folder", type=Path)
parser.add_argument("--port", type=int)
options = parser.parse_args()
os.environ.update(no_proxy="*", PATH=f"{Path(__file__).parent / 'bin'}:{os.environ['PATH']}")
sqlite3.connect(options.folder / "magnum.db").execute("pragma journal_mode=wal").connection.close()

from magnum.common import service

service.prepare_service(["magnum", "--config-file", str(options.folder / "magnum.conf")])

import pending_writes
from magnum.api import app
from magnum.common import rpc_service
from magnum.conf import CONF
from magnum.db.sqlalchemy import models
from magnum.service import periodic
from oslo_db.sqlalchemy import enginefacade
from sqlalchemy import event

# For speed: Magnum syncs statuses every 10 s.
periodic.MagnumPeriodicTasks._periodic_spacing["sync_cluster_status"] = 2

engine = enginefacade.writer.get_engine()


@event.listens_for(engine, "before_cursor_execute", retval=True)
def lock_at_begin(connection, cursor, statement, parameters, context, many):
    """SQLite has no SELECT FOR UPDATE. It fails a transaction that reads and then writes if another thread wrote between."""
    return "BEGIN IMMEDIATE" if statement == "BEGIN" else statement, parameters


models.Base.metadata.create_all(engine)
names = ["indirection_api", "cluster_conductor", "conductor_listener", "ca_conductor", "nodegroup_conductor"]
handlers = [importlib.import_module(f"magnum.conductor.handlers.{name}").Handler() for name in names]
conductor = rpc_service.Service.create(CONF.conductor.topic, CONF.host, handlers, binary="magnum-conductor")
conductor.create_periodic_tasks()
conductor.start()


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 128


make_server("127.0.0.1", options.port, pending_writes.counting(app.load_app()), Server).serve_forever()
