CREATE VIEW orders AS
SELECT id, customer_id, net AS amount, net * 0.21 AS tax
FROM raw.orders;
