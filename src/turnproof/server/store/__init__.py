"""What the server keeps, in SQLite or PostgreSQL. Functions here work inside their caller's transaction."""
