"""Records to the results table and the HTML page."""
