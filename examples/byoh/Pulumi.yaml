name: byoh
description: One cluster on your own hosts
runtime: nodejs
