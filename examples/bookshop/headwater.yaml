name: bookshop

datasets:
  - {name: shop.books, file: books.csv, key: id}
  - {name: shop.sales, file: sales.csv, key: id}
  # Headwater builds no tables, so the rows that revenue.sql computes come from a file too.
  - {name: reports.revenue, file: revenue.csv, key: book_id}

sql:
  - {file: revenue.sql, dialect: postgres}

dashboards:
  - name: Bestsellers
    reads:
      - {dataset: reports.revenue, columns: [revenue]}

object_types:
  - name: Book
    primary_key: id
    title: title
    properties: {id: integer, title: text, revenue: number}
    projections:
      - {name: books, dataset: shop.books, key_column: id, columns: {title: title}}
      - {name: revenue, role: enrichment, dataset: reports.revenue, key_column: book_id, columns: {revenue: revenue}}
