"""The look that all plots and HTML pages share. `frame` needs only Jinja2; `figures` and `trees` draw."""
