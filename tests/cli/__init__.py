"""The `jet2k` command, run as a user would."""
