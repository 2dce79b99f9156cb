"""`neuroreel run`: from spec files to a folder of results."""
