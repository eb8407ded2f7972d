CREATE TABLE reports.revenue AS
SELECT s.book_id, sum(s.quantity * b.price) AS revenue
FROM shop.sales s
JOIN shop.books b ON b.id = s.book_id
WHERE s.status = 'paid'
GROUP BY s.book_id;
