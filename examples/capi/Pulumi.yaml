name: capi
description: Three clusters of a ClusterClass, upgraded through a canary wave
runtime: nodejs
