"""What a checkpoint needs to run."""
