# Alder Roasters, an invented company that sells coffee to cafés and leases them espresso machines.
name: demo

credentials:
  - {name: shop-export, service: postgres, type: file, schedule: "0 * * * *", description: Hourly dump of the web shop.}
  - {name: crm-export, service: crm, type: file, schedule: "0 6 * * *", description: The sales teams' accounts.}
  - {name: billing-export, service: payments, type: file, description: Statements of the payment provider.}
  - {name: helpdesk-export, service: helpdesk, type: file}
  - {name: fleet-export, service: mqtt, type: file, description: What the leased machines report.}

datasets:
  - name: raw.accounts
    credential: crm-export
    file: raw.accounts.csv
    key: account_id
    description: Every café that sales has opened an account for.
    owners: "Sales operations <sales@alder.example>"
    columns:
      contact_email: {markings: [pii], tags: [contact], description: Where invoices and offers are sent.}
      city: {description: Where the café is.}
  - {name: raw.teams, credential: crm-export, file: raw.teams.csv, key: id}
  - {name: raw.products, credential: shop-export, file: raw.products.csv, key: sku}
  - {name: raw.orders, credential: shop-export, file: raw.orders.csv, key: id}
  - {name: raw.order_lines, credential: shop-export, file: raw.order_lines.csv, key: [order_id, sku]}
  - name: raw.payments
    credential: billing-export
    file: raw.payments.csv
    key: id
    tags: [finance]
    owners: "Finance <finance@alder.example>"
    columns:
      amount_cents: {description: "What was charged, in euro cents."}
      state: {description: Settled or refunded.}
  - {name: raw.subscriptions, credential: billing-export, file: raw.subscriptions.csv, key: account_id, tags: [finance]}
  - {name: raw.tickets, credential: helpdesk-export, file: raw.tickets.csv, key: id}
  - {name: raw.machines, credential: fleet-export, file: raw.machines.csv, key: serial}
  - {name: raw.readings, credential: fleet-export, file: raw.readings.csv, type: time_series}

  - name: marts.orders
    file: marts.orders.csv
    key: order_id
    description: Orders with what was paid for them.
    owners: "Analytics <analytics@alder.example>"
  - name: marts.customers
    file: marts.customers.csv
    key: customer_id
    tags: [critical]
    description: One row for each café, with its orders added up.
    owners: "Analytics <analytics@alder.example>"
    columns:
      lifetime_value: {description: "All that the café has paid, in euros, without refunds."}
  - {name: marts.products, file: marts.products.csv, key: sku}
  - {name: marts.machines, file: marts.machines.csv, key: serial}
  - {name: marts.support_load, file: marts.support_load.csv, key: customer_id}

  - {name: reports.weekly_revenue, file: reports.weekly_revenue.csv, key: week, tags: [critical, finance]}
  - {name: reports.team_performance, file: reports.team_performance.csv, key: team}
  - {name: reports.churn_features, file: reports.churn_features.csv, key: customer_id}
  - {name: reports.best_sellers, file: reports.best_sellers.csv, key: sku}

sql:
  - {file: models.sql, dialect: postgres}

dashboards:
  - name: Revenue
    tags: [critical]
    url: https://reports.example/revenue
    owners: "Finance <finance@alder.example>"
    reads:
      - {dataset: reports.weekly_revenue, columns: [week, revenue]}
      - {dataset: reports.best_sellers, columns: [name, profit]}
  - name: Sales teams
    url: https://reports.example/teams
    owners: "Sales operations <sales@alder.example>"
    reads:
      - {dataset: reports.team_performance, columns: [team, revenue, place]}
  - name: Fleet health
    url: https://reports.example/fleet
    reads:
      - {dataset: marts.machines, columns: [model, shots]}

ml_models:
  - name: Churn risk
    description: Which cafés may stop ordering.
    owners: "Analytics <analytics@alder.example>"
    reads:
      - {dataset: reports.churn_features, columns: [order_count, lifetime_value, monthly_fee, open_tickets]}

object_types:
  - name: Team
    primary_key: id
    title: name
    color: "#7c3aed"
    icon: users
    properties: {id: text, name: text, region: text}
    projections:
      - {name: teams, dataset: raw.teams, key_column: id, columns: {name: name, region: region}}

  - name: Customer
    description: A café that buys from Alder Roasters.
    primary_key: id
    title: name
    color: "#2563eb"
    icon: building
    properties:
      id: integer
      name: text
      email: {type: text, display_name: E-mail}
      city: {type: text, indexed: true}
      plan: text
      lifetime_value: {type: number, display_name: Lifetime value, indexed: true}
      outlook: text
    projections:
      - name: customers
        dataset: marts.customers
        key_column: customer_id
        columns: {name: name, email: email, city: city, lifetime_value: lifetime_value}
        conflicts: most_recent
        time_column: updated_at
      - {name: billing, role: enrichment, dataset: raw.subscriptions, key_column: account_id, columns: {plan: plan}}
      - name: churn
        role: enrichment
        dataset: reports.churn_features
        key_column: customer_id
        columns: {outlook: outlook}
    links:
      - {name: team, target: Team, cardinality: many_to_one, projection: customers, column: team_id}

  - name: Product
    primary_key: sku
    title: name
    color: "#b45309"
    icon: package
    properties: {sku: text, name: text, origin: text, price: number, margin: number}
    projections:
      - name: products
        dataset: marts.products
        key_column: sku
        columns: {name: name, origin: origin_country, price: price, margin: margin}

  - name: Order
    primary_key: id
    color: "#059669"
    icon: receipt
    properties:
      id: integer
      date: {type: date, indexed: true}
      status: text
      bags: integer
      amount: {type: number, indexed: true}
    projections:
      - name: orders
        dataset: marts.orders
        key_column: order_id
        columns: {date: order_date, status: status, bags: bags, amount: amount}
    links:
      - {name: customer, target: Customer, cardinality: many_to_one, projection: orders, column: customer_id}
      - name: products
        target: Product
        cardinality: many_to_many
        dataset: raw.order_lines
        key_column: order_id
        column: sku

  - name: Machine
    primary_key: serial
    title: model
    color: "#dc2626"
    icon: gauge
    properties:
      serial: text
      model: text
      installed_on: {type: date, display_name: Installed on}
      shots: integer
      boiler_celsius: {type: number, telemetry: true, display_name: Boiler (°C)}
    projections:
      - name: machines
        dataset: marts.machines
        key_column: serial
        columns: {model: model, installed_on: installed_on, shots: shots}
      - name: readings
        role: telemetry
        dataset: raw.readings
        key_column: serial
        time_column: read_at
        columns: {boiler_celsius: boiler_celsius}
    links:
      - {name: customer, target: Customer, cardinality: many_to_one, projection: machines, column: customer_id}

groups:
  - name: support
    members: [support-app]
    view: {object_types: [Customer, Order, Machine, Team]}
    edit: {object_types: [Customer, Machine]}
  - name: analytics
    members: [analytics-app]
    view:
      object_types: ["*"]
      datasets: ["raw.*", "marts.*", "reports.*"]
      dashboards: ["*"]
      ml_models: ["*"]
      runs: ["*"]
      actions: ["*"]
    clearances: [pii]
