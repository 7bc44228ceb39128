name: pcdk-demo
description: The OpenStack example, which `npm start` runs against the simulator
runtime: nodejs
main: examples/openstack/
