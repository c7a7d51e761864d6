"""The types that cross the network, shared by the client and the service."""
