"""Examples, relations, readers, downloads and splits."""
