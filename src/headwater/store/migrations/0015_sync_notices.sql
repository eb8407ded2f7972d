-- What a sync that committed had to guess, such as a file's encoding. Null where there is nothing to say.
ALTER TABLE run ADD COLUMN notices text[];
