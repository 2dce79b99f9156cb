"""One thin adapter for each kind of job: from a spec to a result and artifacts."""
