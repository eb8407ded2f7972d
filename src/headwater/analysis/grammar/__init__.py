"""The syntax of queries and DML that SQLGlot lacks, as additions to its parsers."""
