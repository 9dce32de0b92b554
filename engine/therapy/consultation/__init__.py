"""The ranking as one patient sees it, and their decision."""
