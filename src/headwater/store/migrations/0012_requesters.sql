-- Who imported each script: it is analysed again with their rights. Null where that is not known.
ALTER TABLE script ADD author jsonb;

-- A sync that holds no transaction, as while it reads its source, is alive until this time.
ALTER TABLE run ADD alive_until timestamptz;

-- Earlier releases kept no author. It is the last principal who changed the script's lineage. Where nobody but
-- administrators could ever write, and for a workspace's script that nobody else has changed, it is one of them.
WITH known AS (
    SELECT s.origin, (SELECT updated_by FROM derivation d
                      WHERE md5(d.origin) = md5(s.origin COLLATE "default") AND updated_by IS NOT NULL
                        AND sighted IS NULL
                      ORDER BY id DESC LIMIT 1) AS name,
           EXISTS (SELECT FROM definition WHERE section = 'sql' AND name = s.origin)
           OR NOT EXISTS (SELECT FROM token WHERE principal IS NOT NULL AND NOT admin)
              AND NOT EXISTS (SELECT FROM definition WHERE section = 'groups' AND body -> 'write' IS NOT NULL)
               AS trusted
    FROM script s
)
UPDATE script s SET author = jsonb_build_object(
    'name', coalesce(k.name, 'owner'), 'claimed_groups', '[]'::jsonb,
    'admin', k.name IS NULL OR coalesce((SELECT bool_or(admin) FROM token WHERE principal = k.name), false)
        OR k.name = 'owner'
        OR NOT EXISTS (SELECT FROM token WHERE principal = k.name)
           AND NOT EXISTS (SELECT FROM definition WHERE section = 'groups' AND body -> 'write' IS NOT NULL))
FROM known k WHERE k.origin = s.origin AND (k.name IS NOT NULL OR k.trusted);
