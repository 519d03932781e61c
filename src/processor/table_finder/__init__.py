"""Give each row of a grid its role, and hand on the records under their header."""
