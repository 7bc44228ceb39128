name: kubernetes
description: A cluster handed to Pulumi's Kubernetes provider
runtime: nodejs
