"""The studies of the packet encoder's paper, repeated on a recorded dataset."""
