"""The risk demo, and the simulation of its paper."""
