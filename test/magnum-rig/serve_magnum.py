#!/usr/bin/python3 -BWignore
"""Debian's Magnum: the API and the conductor in one process, joined by the in-memory message transport."""
import eventlet

eventlet.monkey_patch()

import argparse
import importlib
import os
import sqlite3
from pathlib import Path

import eventlet.wsgi
import pkg_resources

parser = argparse.ArgumentParser()
parser.add_argument("--folder", type=Path)
parser.add_argument("--port", type=int)
parser.add_argument("--machines")
options = parser.parse_args()
folder = options.folder
os.environ.update(no_proxy="*", MACHINES_PORT=options.machines)

# Magnum finds drivers through the entry points of installed packages.
package = folder / "fake-1.egg-info"
package.mkdir()
(package / "PKG-INFO").write_text("Name: fake\nVersion: 1\n")
(package / "entry_points.txt").write_text("[magnum.drivers]\nfake = fake_driver:FakeDriver\n")
pkg_resources.working_set.add_entry(str(folder))

sqlite3.connect(folder / "magnum.db").execute("pragma journal_mode=wal").connection.close()

from magnum.common import service

service.prepare_service(["magnum", "--config-file", str(folder / "magnum.conf")])

import functools

import fake_driver
import pending_writes
from magnum import objects
from magnum.api import app
from magnum.common import keystone, rpc_service
from magnum.conf import CONF
from magnum.db.sqlalchemy import api as database, models
from magnum.service import periodic

# Two changes, both for speed: Magnum syncs statuses every 10 s, and logs in for every query to learn one constant.
periodic.MagnumPeriodicTasks._periodic_spacing["sync_cluster_status"] = 0.3
ask_keystone = keystone.KeystoneClientV3.trustee_domain_id.fget
trustee_domain_id = functools.cache(lambda: ask_keystone(keystone.KeystoneClientV3(None)))
keystone.KeystoneClientV3.trustee_domain_id = property(lambda _client: trustee_domain_id())


@functools.wraps(periodic.MagnumPeriodicTasks.sync_cluster_health_status)
@periodic.set_context
def poll_health(_tasks, context):
    """Magnum's own poll, but only of the clusters that have changed: those of all earlier tests would take a core."""
    polled = ["CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_IN_PROGRESS", "ROLLBACK_IN_PROGRESS"]
    for stack_id in fake_driver.call("GET", "/unpolled"):
        for cluster in objects.Cluster.list(context, filters={"status": polled, "stack_id": stack_id}):
            periodic.ClusterHealthUpdateJob(context, cluster)._update_health_status()


tasks = periodic.MagnumPeriodicTasks
tasks._periodic_tasks = [(name, poll_health if "health" in name else task) for name, task in tasks._periodic_tasks]

models.Base.metadata.create_all(database.get_engine())
names = ["indirection_api", "cluster_conductor", "conductor_listener", "ca_conductor", "nodegroup_conductor"]
handlers = [importlib.import_module(f"magnum.conductor.handlers.{name}").Handler() for name in names]
conductor = rpc_service.Service.create(CONF.conductor.topic, CONF.host, handlers, binary="magnum-conductor")
conductor.create_periodic_tasks()
conductor.start()
eventlet.wsgi.server(eventlet.listen(("127.0.0.1", options.port)), pending_writes.counting(app.load_app()))
