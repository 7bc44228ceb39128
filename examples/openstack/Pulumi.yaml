name: openstack
description: One cluster on OpenStack
runtime: nodejs
