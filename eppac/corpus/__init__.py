"""The job behind `eppac predict`: it streams, survives a kill, and accounts for every row."""
