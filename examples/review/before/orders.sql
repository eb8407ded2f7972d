CREATE VIEW orders AS
SELECT id, customer_id, net AS total, net * 0.19 AS tax
FROM raw.orders;
