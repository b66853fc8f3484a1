"""What a glider's log needs besides the full method: it is sparse, lasts for months, and goes far."""
