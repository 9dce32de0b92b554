"""What was decided for cases like this one."""
