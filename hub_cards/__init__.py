"""Model cards for trained bundles."""
