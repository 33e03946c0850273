"""Playing recorded dialogs to an agent, and deciding what changed."""
