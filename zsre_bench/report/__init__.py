"""Statistics and markdown, as pure functions of records."""
