name: multi-pool
description: Several pools, spread over failure domains and autoscaled
runtime: nodejs
