"""An agent's runs over its releases, whether they ran here or were published from elsewhere."""
