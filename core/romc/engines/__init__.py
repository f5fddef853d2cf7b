"""The ways of solving and sampling seeds, one for each kind of simulator."""
