"""From the SQL that writes a dataset to relations."""
