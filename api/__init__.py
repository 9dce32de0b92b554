"""The Python interface. The command line is a thin front on it."""
