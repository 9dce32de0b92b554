"""From a user's file to validated rows."""
