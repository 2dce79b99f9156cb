"""Tables, from the bytes of a file to features and labels."""
