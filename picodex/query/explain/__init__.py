"""Why a record matched, and what a search did."""
