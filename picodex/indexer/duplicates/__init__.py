"""Which copies are the same report, and the record that they make together."""
