name: hypershift
description: An OpenShift cluster on KubeVirt, through HyperShift
runtime: nodejs
