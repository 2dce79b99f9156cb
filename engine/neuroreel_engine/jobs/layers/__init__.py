"""The job that draws any network from a layers file."""
