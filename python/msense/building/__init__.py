"""Putting models together and taking them apart, for the packages that train and compress."""
