"""The `cpod` command: one thin module a subcommand. Each imports its work only when run."""
