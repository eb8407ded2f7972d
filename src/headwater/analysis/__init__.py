"""SQL to column lineage."""

from headwater.analysis.pure_sqlglot import prefer_pure_sqlglot

prefer_pure_sqlglot()
