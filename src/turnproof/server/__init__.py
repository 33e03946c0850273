"""The web app: its store, its durable jobs and the API that the pages use."""
