"""The ways of solving and sampling seeds. Each has a `prepare`, whose engine `driver.drive` grows."""
