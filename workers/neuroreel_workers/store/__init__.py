"""All SQL: the record of jobs, batches, uploads, attempts and webhooks."""
