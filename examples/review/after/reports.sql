CREATE VIEW revenue AS SELECT sum(total) AS revenue FROM orders;
CREATE VIEW taxes AS SELECT sum(tax) AS due FROM orders;
CREATE VIEW buyers AS SELECT DISTINCT customer_id FROM orders;
