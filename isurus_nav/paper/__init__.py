"""The four-state filter of Matos, Cruz and Pereira."""
