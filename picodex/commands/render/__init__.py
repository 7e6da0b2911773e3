"""Results, progress and warnings, as a terminal shows them."""
