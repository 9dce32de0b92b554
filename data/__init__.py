"""Built-in condition files and the simulators behind the demos."""
