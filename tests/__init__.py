"""The tests mirror the source. Those that need a browser are under pages/."""
