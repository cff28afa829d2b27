"""Documents as HTML, Markdown, LaTeX and terminal text."""
