"""Hook specifications, and how plugins become a method."""
