"""A Cinder driver whose volumes hold no data."""

from cinder.volume import driver


class Driver(driver.VolumeDriver):
    def get_volume_stats(self, refresh=False):
        capacity = {"total_capacity_gb": 100_000, "free_capacity_gb": 100_000, "reserved_percentage": 0}
        identity = {"volume_backend_name": "empty", "vendor_name": "none", "driver_version": "1"}
        return {**capacity, **identity, "storage_protocol": "iSCSI"}

    def clone_image(self, *_arguments, **_options):
        model_update, cloned = None, True
        return model_update, cloned

    def initialize_connection(self, *_arguments, **_options):
        return {"driver_volume_type": "fake", "data": {}}


for step in "check_for_setup_error create_volume delete_volume create_export ensure_export remove_export terminate_connection".split():
    setattr(Driver, step, lambda *_arguments, **_options: None)
