"""The importer of dbt projects."""
