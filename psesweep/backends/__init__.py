"""Places where jobs run, behind one protocol."""
