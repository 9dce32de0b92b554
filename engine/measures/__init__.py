"""Statistics that several tools share: folds, scores, tests and unknown values."""
