import pytest

from headwater.model.passwords import name_without_password, text_without_passwords

NAMES = {
    "postgres://ann:s3cret@db:5432": "postgres://ann@db:5432",
    "postgres://ann:s3@cr:et@db:5432/shop": "postgres://ann@db:5432/shop",
    "postgres://ann:s3/cr#e?t@db/shop": "postgres://ann@db/shop",
    "postgres://ann:12345678@db": "postgres://ann@db",
    "postgres://ann:1234@db": "postgres://ann@db",
    "postgres://ann:it's@db": "postgres://ann@db",
    "postgres://ann@corp.example:s3cret@db": "postgres://ann@corp.example@db",
    "redis://:s3cret@cache:6379": "redis://@cache:6379",
    "mongodb+srv://ann:s3cret@a.example,b.example/db?x=1": "mongodb+srv://ann@a.example,b.example/db?x=1",
    "jdbc:mysql://ann:s3cret@db:3306/shop": "jdbc:mysql://ann@db:3306/shop",
    "oracle:thin:app/s3cret@db.example:1521": "oracle:thin:app@db.example:1521",
    "jdbc:oracle:thin:app/s3cret@//db:1521/XE": "jdbc:oracle:thin:app@//db:1521/XE",
    'jdbc:oracle:oci:app/"s3@cr et"@tns': "jdbc:oracle:oci:app@tns",
    "oracle://app/s3cret@orcl": "oracle://app@orcl",
    "oracle://app/s3cret@db:1521": "oracle://app@db:1521",
    "app/s3cret@db.example:1521/XE": "app@db.example:1521/XE",
    "app/s3cret@(DESCRIPTION=(HOST=db))": "app@(DESCRIPTION=(HOST=db))",
    "ann:s3cret@tcp(db:3306)/shop": "ann@tcp(db:3306)/shop",
    "ann:s3cret@db:5432": "ann@db:5432",
    "jdbc:postgresql://db/shop?user=ann&password=s3cret&ssl=true": "jdbc:postgresql://db/shop?user=ann&password=&ssl=true",
    "jdbc:sqlserver://db:1433;user=a@b;password={s3;c}}ret}": "jdbc:sqlserver://db:1433;user=a@b;password=",
    "jdbc:db2://db:50000/shop:password=s3cret;user=ann;": "jdbc:db2://db:50000/shop:password=;user=ann;",
    "jdbc:teradata://db/USER=ann,PASSWORD=s3cret": "jdbc:teradata://db/USER=ann,PASSWORD=",
    "jdbc:teradata://db/USER=ann,PASSWORD=s3,cret,DATABASE=hr": "jdbc:teradata://db/USER=ann,PASSWORD=,DATABASE=hr",
    "jdbc:teradata://db/PASSWORD=s3cret,DATABASE=hr": "jdbc:teradata://db/PASSWORD=,DATABASE=hr",
    "jdbc:mysql://(host=a,password=s3cret),(host=b,password=x)/shop": "jdbc:mysql://(host=a,password=),(host=b,password=)/shop",
    "jdbc:mysql://address=(host=a)(password=s3cret)(port=1)": "jdbc:mysql://address=(host=a)(password=)(port=1)",
    "jdbc:mysql://ann:s3cret@a:1,bo:s3cret@b:2/shop": "jdbc:mysql://ann@a:1,bo@b:2/shop",
    "Server=db;Pwd=),s3cret,x=1;Uid=ann": "Server=db;Pwd=;Uid=ann",
    "Password=s3 cret;Server=db;User Id=ann": "Password=;Server=db;User Id=ann",
    "DSN=shop;UID=ann;PWD=s3cret": "DSN=shop;UID=ann;PWD=",
    "host=db password=s3cret dbname=shop": "host=db password= dbname=shop",
    "host=db password = 's3 cret' sslpassword=s3cret": "host=db password = sslpassword=",
    "AccountName=barn;AccountKey=s3cret==": "AccountName=barn;AccountKey=",
}
PLAIN_NAMES = [
    "default",
    "postgres://ann@db:5432",
    "abfss://hay@barn.dfs.core.windows.net",
    "https://app.example:8443/people/@ann",
    "https://app.example:8443?who=ann@corp.example",
    "https://medium.example/@ann",
    "http://[::1]:8000/a@b",
    "kafka://a:9092,b:9092",
    "jdbc:sqlserver://db:1433;user=ann@corp",
    "jdbc:oracle:thin:@db:1521/XE",
    "oracle:thin:@//db:1521/XE",
    "team/project@prod",
    "github.com/acme/models@v1.2.3",
    "file:///C:/data/a@b",
    "s3://barn/day=2026-01-01",
    "mailto:ann@corp.example",
]
TEXTS = {
    "sqlplus app/s3cret@//db:1521/XE failed": "sqlplus app@//db:1521/XE failed",
    "select * from dblink('host=db user=ann password=s3cret', 'select 1')": (
        "select * from dblink('host=db user=ann password=', 'select 1')"
    ),
    "copy t from 's3://key:s3cret@barn/hay' -- by ann@corp": "copy t from 's3://key@barn/hay' -- by ann@corp",
    "No route to jdbc:oracle:thin:app/s3cret@db:1521 (twice)": "No route to jdbc:oracle:thin:app@db:1521 (twice)",
    "options (url 'jdbc:mysql://db/x?password=s3cret', dbtable 't')": (
        "options (url 'jdbc:mysql://db/x?password=', dbtable 't')"
    ),
    "openrowset('x', 'Server=db;User Id=ann;Pwd=s3cret;', 'q')": "openrowset('x', 'Server=db;User Id=ann;Pwd=;', 'q')",
    "Could not open postgres://ann:s3#cret@db/shop.": "Could not open postgres://ann@db/shop.",
}
TEXTS |= {
    f"select dblink({settings}, 'q')": f"select dblink({settings.replace(secret, '')}, 'q')"
    for settings, secret in {
        "'host=db password=s3cret dbname=' || current_database()": "s3cret",
        "'host=db user=ann\n   password=s3cret options=-csearch_path='": "s3cret",
        "'password=''s3 cret'' host=db'": "''s3 cret''",
        "'host=db password=''s3cret'''": "''s3cret''",
        "' host = db password = s3$$cret'": " s3$$cret",
        "$$host=db password=s3cret$$": "s3cret",
        "$c$ host=db password=s3cret $c$": "s3cret",
        "'Provider=SQLOLEDB;Password=s3 cret;User ID=sa;Data Source=db'": "s3 cret",
        "'Server = db; Uid = sa; Pwd = s3cret'": " s3cret",
        "'jdbc:teradata://db/USER=ann,PASSWORD=s3cret,DATABASE=hr'": "s3cret",
    }.items()
}
PLAIN_TEXTS = [
    "select 1 from t where url like 'http://%:%@%'",
    "select dblink('host=db password=' || p || ' dbname=x', 'q')",
    "select dblink('host=db password=''' || p || ''' dbname=x', 'q')",
    "select format('host=%s password=''%s''', h, p)",
    "select 'Server=db;Pwd=' + @p + ';Uid=sa'",
    "update t set a = 'x', host = h, password = p where user = u and b = 'y'",
    "update t set a = 'x' where b = 1; host = h; password = p; c = 'y'",
    "select 1 from t where a = 'x' and user = $1 and password = md5(p)",
    "insert into b select 'https://app.example:8443?who='||email||'@corp.example' as link from a",
    "select 'https://app.example:8443'||path||'@'||host from a",
    "select 'postgres://'||u||':'||p||'@db' from a",
    "select 'postgres://ann:'||p||'@db' from a",
    "select format('postgres://%s:%s@db', u, p) from a",
    "select 'https://app.example/reset?password='||token||'&x=1' from a",
    "select 'https://app.example:8443#'||a,'x@y' from a",
    "update users set name=n,password=hashed where user=u and pwd=p",
    "select a from t where flags&pwd=1;password=2",
    "select 'password=' || p, @x from t where note = 'the password=unknown'",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_password_is_dropped_from_every_form_of_name(name):
    assert name_without_password(name) == NAMES[name]
    assert name_without_password(NAMES[name]) == NAMES[name]


@pytest.mark.parametrize("name", PLAIN_NAMES)
def test_a_name_without_a_password_stays(name):
    assert name_without_password(name) == text_without_passwords(name) == name


@pytest.mark.parametrize("text", TEXTS)
def test_a_password_is_dropped_from_a_connection_inside_a_text(text):
    assert text_without_passwords(text) == text_without_passwords(TEXTS[text]) == TEXTS[text]


@pytest.mark.parametrize("text", PLAIN_TEXTS)
def test_a_text_without_a_password_stays(text):
    assert text_without_passwords(text) == text
