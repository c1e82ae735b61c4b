"""The figures of `cpod evaluate`, and the tables, plots and report that show them."""
