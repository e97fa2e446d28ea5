"""Was a packet lost at random or to congestion? Two published rules and a learned model answer."""
