"""Logs in with openstacksdk for each case on stdin, and prints the endpoints that it would use."""

import importlib
import json
import os
import sys

from openstack.config import loader


def endpoint(cloud, service):
    return cloud.get_endpoint(service) or cloud.get_session().get_endpoint(
        service_type=service,
        interface=cloud.get_interface(service),
        region_name=cloud.get_region_name(service) or None,
        skip_discovery=True,
    )


def log_in(case):
    os.environ.clear()
    os.environ.update(case["env"])
    os.chdir(case["folder"])
    # The module works out where to look for files when it is imported.
    cloud = importlib.reload(loader).OpenStackConfig().get_one()
    cloud.get_session().get_token()
    return {
        "compute": endpoint(cloud, "compute"),
        "volume": endpoint(cloud, "block-storage"),
        "insecure": cloud.get_requests_verify_args()[0] is False,
    }


results = []
for case in json.load(sys.stdin):
    try:
        results.append(log_in(case))
    except Exception as error:
        results.append({"error": repr(error)})
json.dump(results, sys.stdout)
