"""Reports as single HTML files that open offline. `page` and `charts` are the frame; the rest tell of a dive."""
