"""Pictures of a network: how its layers bend space, what it decides, and how it learned."""
