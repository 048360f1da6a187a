"""How fast the service stores results and serves pages, beside Postgres's own tools."""
