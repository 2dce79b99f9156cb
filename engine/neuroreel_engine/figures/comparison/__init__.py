"""Several runs side by side, in the same panels as a single run."""
