"""The process, inside a sandbox, that owns the labs, the link emulator and all sockets."""
