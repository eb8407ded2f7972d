-- Earlier releases kept the password in some forms of connection name. store/password_migration.py drops them after
-- this file has run, from the texts that this function picks out.
CREATE FUNCTION may_hold_password(text) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN $1 ~* '://\S*@|oracle:|(pass|pwd|secret|token|key)\w*=';
