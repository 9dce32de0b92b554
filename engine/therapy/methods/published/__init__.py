"""The methods of Gräßer et al. 2022, whose unit is the consultation."""
