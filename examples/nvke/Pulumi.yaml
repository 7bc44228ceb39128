name: nvke
description: One GPU cluster on NVIDIA Kubernetes Engine
runtime: nodejs
