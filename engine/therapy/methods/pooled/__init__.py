"""The default estimate: one Bayesian regression per aspect, pooled over options."""
