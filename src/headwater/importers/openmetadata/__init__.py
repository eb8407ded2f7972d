"""OpenMetadata's entity lineage, as JSON and as RDF."""
