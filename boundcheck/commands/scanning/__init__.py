"""`scan`: a paper goes in, and a status for each of its steps comes out."""
