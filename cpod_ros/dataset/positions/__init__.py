"""The stage that says where each labelled object stands."""
