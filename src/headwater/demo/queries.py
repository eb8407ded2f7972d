"""The sample company's query history, in the shape of an export of Snowflake's QUERY_HISTORY. It is seeded too."""

import csv
import io
from datetime import timedelta
from random import Random

from headwater.demo.company import LAST_DAY, OPENED

_DAYS = 30
# Who runs each statement, and how often in a day at most. `{n}` stands for a number that differs from run to run.
_STATEMENTS = (
    ("reporting", 12, "SELECT week, revenue FROM reports.weekly_revenue ORDER BY week DESC LIMIT {n}"),
    ("reporting", 6, "SELECT team, revenue, place FROM reports.team_performance"),
    ("support_app", 20, "SELECT name, city, lifetime_value FROM marts.customers WHERE customer_id = 10{n}"),
    ("finance", 3, "SELECT method, sum(amount) FROM staging.payments WHERE order_id > 50{n} GROUP BY 1"),
    ("finance", 2, "SELECT order_date, amount FROM marts.orders WHERE amount > {n}"),
    ("analytics", 2, "SELECT * FROM reports.churn_features WHERE order_count < {n}"),
)


def query_history() -> str:
    """The last month's statements, as CSV."""
    random, text = Random(11), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["QUERY_ID", "QUERY_TEXT", "USER_NAME", "EXECUTION_STATUS", "START_TIME"])
    for day in range(LAST_DAY - _DAYS, LAST_DAY):
        for place, (user, most, statement) in enumerate(_STATEMENTS):
            for run in range(random.randint(0, most)):
                at = OPENED + timedelta(days=day, minutes=random.randrange(600))
                sql = statement.format(n=random.randint(10, 50))
                writer.writerow([f"{day}-{place}-{run}", sql, user, "SUCCESS", at.isoformat()])
    return text.getvalue()
