"""Studies: the registrations and papers that report one trial."""
