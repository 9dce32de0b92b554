"""What every layer uses: errors, names, files, workers and the model cache."""
