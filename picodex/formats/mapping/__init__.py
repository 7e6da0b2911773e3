"""From a format's tags or columns to a record, by way of a table of which key gives which field."""
