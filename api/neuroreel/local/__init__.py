"""Running jobs in the caller's own process, with no service."""
