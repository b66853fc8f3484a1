"""The models that the live filter and the smoother share."""
