"""Write the result, and publish all of its files together."""
