"""Several dives in one fit. Each is solved by the smoother, and only their evidence on what they share meets here."""
