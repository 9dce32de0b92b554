"""From a spreadsheet to a condition file, with no TOML written by hand."""
