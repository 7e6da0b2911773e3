"""Which undecided record is likeliest to be included."""
