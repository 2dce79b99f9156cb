"""What an API process does besides answering: sweeping, webhooks and deleting files."""
