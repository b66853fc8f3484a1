"""`isurus compare`: two tracks of one dive."""
