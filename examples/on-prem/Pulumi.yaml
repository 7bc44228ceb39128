name: on-prem
description: A cluster in a self-hosted installation
runtime: nodejs
