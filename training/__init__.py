"""Training and scoring: the Trainer subclass, both recipes and the metric."""
