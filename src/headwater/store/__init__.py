"""Every SQL statement, the migrations, the pool and the embedded PostgreSQL."""
