-- Breadth-first from `start`, each node once at its least depth. One node past `max_depth` or past
-- `max_nodes` is returned where there is one, so the caller can tell that the walk was cut off.
CREATE OR REPLACE FUNCTION walk(graph text, start bigint, max_depth integer, max_nodes integer, as_of timestamptz)
RETURNS TABLE (depth integer, ids bigint[])
LANGUAGE plpgsql STABLE ROWS 5 SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    seen bigint[] := ARRAY[start];
    asked bigint[] := seen;
    reached bigint[];
BEGIN
    depth := 0;
    ids := seen;
    WHILE depth <= max_depth AND cardinality(seen) <= max_nodes LOOP
        CASE graph
        WHEN 'UPSTREAM' THEN
            reached := ARRAY(SELECT e.source_id FROM edge e WHERE e.target_id = ANY (asked)
                             AND e.leads_up AND e.valid_from <= as_of AND e.valid_to > as_of);
        WHEN 'DOWNSTREAM' THEN
            reached := ARRAY(SELECT e.target_id FROM edge e WHERE e.source_id = ANY (asked)
                             AND e.leads_down AND e.valid_from <= as_of AND e.valid_to > as_of);
        WHEN 'COLUMN_UPSTREAM' THEN
            reached := ARRAY(SELECT e.source_id FROM column_edge e WHERE e.target_id = ANY (asked)
                             AND e.valid_from <= as_of AND e.valid_to > as_of);
        WHEN 'COLUMN_DOWNSTREAM' THEN
            reached := ARRAY(SELECT e.target_id FROM column_edge e WHERE e.source_id = ANY (asked)
                             AND e.target_id + 0 > 0 AND e.valid_from <= as_of AND e.valid_to > as_of);
        WHEN 'VERSION' THEN
            reached := ARRAY(SELECT i.input_id FROM version_input i WHERE i.version_id = ANY (asked));
        END CASE;
        reached := ARRAY(SELECT unnest(reached) EXCEPT SELECT unnest(seen) ORDER BY 1
                         LIMIT CASE WHEN depth = max_depth THEN 1 ELSE max_nodes + 1 - cardinality(seen) END);
        IF cardinality(reached) = 0 THEN
            EXIT WHEN cardinality(asked) = cardinality(ids);
            asked := ids;
            CONTINUE;
        END IF;
        depth := depth + 1;
        ids := reached;
        RETURN NEXT;
        seen := seen || ids;
        -- The last level is mostly the widest, and a few of its nodes mostly show that the graph goes on.
        asked := CASE WHEN depth = max_depth AND cardinality(ids) > 8
                      THEN ids[:4] || ids[cardinality(ids) - 3:] ELSE ids END;
    END LOOP;
END
$$;
