name: magnum-cluster
description: One cluster on OpenStack Magnum, with a second node group
runtime: nodejs
