"""Start-up, the socket and the servicer: the only part of the daemon that sees gRPC."""
