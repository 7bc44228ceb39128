# The OpenStack project that `npm start` simulates. Flavors, images and the network are the simulator's defaults.
quota:
  cores: 40
