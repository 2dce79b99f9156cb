"""Pictures of memories, recalls and sweeps."""
