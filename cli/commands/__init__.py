"""One thin module per command: `command` is a function or a Typer group, and `EXAMPLES` ends its help."""
