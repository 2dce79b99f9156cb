"""What a network decides and how it learned: regions, units, losses, and training as it runs."""
