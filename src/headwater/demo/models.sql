-- Staging: one view for each source, renamed and cleaned.

CREATE VIEW staging.accounts AS
SELECT account_id AS customer_id, trim(company) AS name, lower(contact_email) AS email, city, team_id, modified_at
FROM raw.accounts
WHERE NOT is_test;

CREATE VIEW staging.teams AS
SELECT id AS team_id, name, region FROM raw.teams;

CREATE VIEW staging.products AS
SELECT sku, title AS name, origin_country, price_cents / 100.0 AS price, cost_cents / 100.0 AS cost
FROM raw.products;

CREATE VIEW staging.orders AS
SELECT id AS order_id, account_id AS customer_id, CAST(placed_at AS date) AS order_date, status
FROM raw.orders
WHERE status <> 'cancelled';

CREATE VIEW staging.order_lines AS
SELECT order_id, sku, bags FROM raw.order_lines;

CREATE VIEW staging.payments AS
SELECT id AS payment_id, order_id, method, amount_cents / 100.0 AS amount
FROM raw.payments
WHERE state = 'settled';

CREATE VIEW staging.subscriptions AS
SELECT account_id AS customer_id, plan, monthly_cents / 100.0 AS monthly_fee FROM raw.subscriptions;

CREATE VIEW staging.tickets AS
SELECT id AS ticket_id, account_id AS customer_id, subject, priority, closed_at IS NULL AS is_open
FROM raw.tickets;

CREATE VIEW staging.machines AS
SELECT serial, account_id AS customer_id, model, installed_on FROM raw.machines;

-- Marts: the tables that objects are made from.

CREATE TABLE marts.orders AS
WITH paid AS (
    SELECT order_id, sum(amount) AS amount FROM staging.payments GROUP BY order_id
), packed AS (
    SELECT order_id, sum(bags) AS bags FROM staging.order_lines GROUP BY order_id
)
SELECT o.order_id, o.customer_id, o.order_date, o.status, packed.bags, round(coalesce(paid.amount, 0), 2) AS amount
FROM staging.orders o
JOIN packed USING (order_id)
LEFT JOIN paid USING (order_id);

CREATE TABLE marts.customers AS
WITH bought AS (
    SELECT customer_id, count(order_id) AS orders, max(order_date) AS last_order_date, sum(amount) AS amount
    FROM marts.orders
    GROUP BY customer_id
)
SELECT a.customer_id, a.name, a.email, a.city, a.team_id, a.modified_at AS updated_at,
       coalesce(b.orders, 0) AS order_count, b.last_order_date, coalesce(b.amount, 0) AS lifetime_value
FROM staging.accounts a
LEFT JOIN bought b ON b.customer_id = a.customer_id;

CREATE TABLE marts.products AS
SELECT p.sku, p.name, p.origin_country, round(p.price, 2) AS price,
       round((p.price - p.cost) / p.price, 3) AS margin,
       sum(l.bags) AS bags_sold
FROM staging.products p
LEFT JOIN staging.order_lines l ON l.sku = p.sku
GROUP BY p.sku, p.name, p.origin_country, p.price, p.cost;

CREATE TABLE marts.machines AS
SELECT m.serial, m.customer_id, m.model, m.installed_on, sum(r.shots) AS shots
FROM staging.machines m
LEFT JOIN raw.readings r ON r.serial = m.serial
GROUP BY m.serial, m.customer_id, m.model, m.installed_on;

CREATE TABLE marts.support_load AS
SELECT customer_id, count(ticket_id) AS tickets, sum(CASE WHEN is_open THEN 1 ELSE 0 END) AS open_tickets
FROM staging.tickets
GROUP BY customer_id;

-- Reports: what dashboards and models read.

CREATE TABLE reports.weekly_revenue AS
SELECT CAST(date_trunc('week', order_date) AS date) AS week, sum(amount) AS revenue, count(order_id) AS orders
FROM marts.orders
GROUP BY 1;

CREATE TABLE reports.team_performance AS
SELECT t.name AS team, t.region, count(c.customer_id) AS customers, sum(c.lifetime_value) AS revenue,
       rank() OVER (ORDER BY sum(c.lifetime_value) DESC) AS place
FROM marts.customers c
JOIN staging.teams t ON t.team_id = c.team_id
GROUP BY t.name, t.region;

CREATE TABLE reports.churn_features AS
SELECT c.customer_id, c.order_count, c.lifetime_value, round(s.monthly_fee, 2) AS monthly_fee,
       coalesce(l.open_tickets, 0) AS open_tickets,
       CASE WHEN c.order_count < 6 OR l.open_tickets > 1 THEN 'at risk' ELSE 'healthy' END AS outlook
FROM marts.customers c
LEFT JOIN staging.subscriptions s ON s.customer_id = c.customer_id
LEFT JOIN marts.support_load l ON l.customer_id = c.customer_id;

CREATE TABLE reports.best_sellers AS
SELECT sku, name, bags_sold, round(bags_sold * price * margin, 2) AS profit
FROM marts.products
ORDER BY bags_sold DESC, sku
LIMIT 5;
