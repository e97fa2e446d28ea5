"""Recording in a lab: header captures and the kernel's view of each connection. Linux only."""
