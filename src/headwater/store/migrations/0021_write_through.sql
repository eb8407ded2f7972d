-- Walks upstream look up the few derivations that lead back from a partition or synonym to its table.
CREATE INDEX ON derivation (id) WHERE capture = 'WRITE_THROUGH';
