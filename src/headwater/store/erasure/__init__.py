"""SQL statements that erase an object."""
