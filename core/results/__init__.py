"""From the scene of a function to its one `Result`, as a stream of snapshots."""
