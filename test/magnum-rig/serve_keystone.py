#!/usr/bin/python3 -Wignore
"""Debian's Keystone, with a new database in --folder and the user admin/admin."""
import argparse
import base64
import multiprocessing
import os
import sqlite3
import sys
from pathlib import Path
from wsgiref.simple_server import WSGIServer, make_server

parser = argparse.ArgumentParser()
parser.add_argument("--folder", type=Path)
parser.add_argument("--port", type=int)
options = parser.parse_args()
del sys.argv[1:]

keys, database, config = (options.folder / name for name in ("keys", "keystone.db", "keystone.conf"))
keys.mkdir(mode=0o700)
for name in "01":
    (keys / name).write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
sqlite3.connect(database).execute("pragma journal_mode=wal").connection.close()
config.write_text(f"""
[database]
connection = sqlite:///{database}
sqlite_synchronous = false
[fernet_tokens]
key_repository = {keys}
[fernet_receipts]
key_repository = {keys}
[credential]
key_repository = {keys}
[cache]
enabled = true
backend = oslo_cache.dict
[identity]
password_hash_rounds = 4
""")
os.environ["OS_KEYSTONE_CONFIG_DIR"] = str(options.folder)

from keystone.cmd import cli
from keystone.server import wsgi


def manage(*arguments):
    """Forked, since each command configures the whole process, and importing Keystone again takes seconds."""
    argv = ["keystone-manage", "--config-file", str(config), *arguments]
    command = multiprocessing.get_context("fork").Process(target=cli.main, args=(argv,))
    command.start()
    command.join()
    if command.exitcode:
        sys.exit(f"keystone-manage {arguments[0]} failed")


class Server(WSGIServer):
    """No threads: this Keystone keeps the request's token on a shared middleware, so threads swap their callers' rights."""

    request_queue_size = 128


url = f"http://127.0.0.1:{options.port}/v3"
manage("db_sync")
manage("bootstrap", "--bootstrap-password=admin", "--bootstrap-region-id=RegionOne", f"--bootstrap-public-url={url}")
make_server("127.0.0.1", options.port, wsgi.initialize_public_application(), Server).serve_forever()
