"""What a review publishes: its flow diagram, its table of studies and its methods."""
