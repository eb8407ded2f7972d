"""Working with PostgreSQL: the pool, transactions, locks, replicas and notifications."""
