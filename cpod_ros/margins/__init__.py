"""The margins file, and the margins in force."""
