"""Results in words: the paragraphs and tables that the terminal, notebooks and reports share."""
