"""Celery's app, and the wake-ups that it carries to the workers."""
