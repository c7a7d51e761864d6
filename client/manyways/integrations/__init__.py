"""What a trainer needs besides the client. Each module imports torch or its trainer only when it is used."""
