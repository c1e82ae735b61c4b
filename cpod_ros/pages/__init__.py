"""The templates of all HTML pages, and what renders them."""
