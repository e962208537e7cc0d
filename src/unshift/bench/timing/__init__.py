"""What the speed and scale tables time: our methods, their peers, and simulated data of any shape."""
