"""The `neuroreel` command."""
