name: fleet
description: Several clusters in two installations, changed wave by wave
runtime: nodejs
