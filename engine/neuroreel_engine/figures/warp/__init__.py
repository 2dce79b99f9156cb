"""How the layers of a network bend space."""
