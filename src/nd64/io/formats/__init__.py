"""A module or folder for each format, and the table that lists them. None of it is public."""
