"""Generates the full C interface and Java's native layer from the public C++ headers."""
