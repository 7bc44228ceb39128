"""A cluster driver without machines. It records what Magnum's Heat driver would, and ends work at the next sync.

Files in the rig's folder steer it for one project: `hold-<id>` keeps work in progress, and `fail-<id>` fails it.
"""
import uuid
from pathlib import Path

from magnum.conf import CONF
from magnum.drivers.common import driver

# The conductor marks a cluster busy before it calls the driver, and a sync in between must not end that.
begun = set()


def is_set(switch, cluster):
    return Path(CONF.state_path, f"{switch}-{cluster.project_id}").exists()


class PretendedDriver(driver.Driver):
    provides = [{"server_type": "vm", "os": "pretended", "coe": "kubernetes"}]
    create_federation = update_federation = delete_federation = None

    def begin(self, context, cluster, *args, **kwargs):
        begun.add(cluster.uuid)

    update_cluster = resize_cluster = delete_cluster = begin

    def begin_group(self, context, cluster, group):
        group.save()
        self.begin(context, cluster)

    create_nodegroup = update_nodegroup = delete_nodegroup = begin_group

    def create_cluster(self, context, cluster, timeout):
        cluster.stack_id = str(uuid.uuid4())
        self.begin(context, cluster)

    def upgrade_cluster(self, context, cluster, template, max_batch_size, group, *args, **kwargs):
        group.labels = {**group.labels, "kube_tag": template.labels["kube_tag"]}
        if group.is_default:
            cluster.cluster_template_id = template.uuid
            cluster.labels = group.labels
        self.begin(context, cluster)

    def update_cluster_status(self, context, cluster, use_admin_ctx=False):
        if cluster.uuid not in begun or is_set("hold", cluster):
            return
        begun.remove(cluster.uuid)
        end, reason = ("FAILED", "No valid host was found") if is_set("fail", cluster) else ("COMPLETE", None)
        for group in cluster.nodegroups:
            if group.status == "DELETE_IN_PROGRESS" and not reason:
                group.destroy()
            elif group.status.endswith("IN_PROGRESS"):
                group.status, group.status_reason = group.status.replace("IN_PROGRESS", end), reason
                group.save()
        if cluster.status == "CREATE_IN_PROGRESS" and not reason:
            cluster.api_address = "https://kubernetes.example.com:6443"
            cluster.health_status = "HEALTHY"
        if cluster.status == "UPDATE_IN_PROGRESS" and any(g.status.endswith("FAILED") for g in cluster.nodegroups):
            end = "FAILED"
        cluster.status, cluster.status_reason = cluster.status.replace("IN_PROGRESS", end), reason
        cluster.coe_version = cluster.labels.get("kube_tag")
        cluster.save()
