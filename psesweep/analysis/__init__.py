"""Results to answers: the choice of points, enough replicates, and sensitivity."""
