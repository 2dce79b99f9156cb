"""The service below HTTP: its SQL store, file storage, queue, workers and background tasks."""
