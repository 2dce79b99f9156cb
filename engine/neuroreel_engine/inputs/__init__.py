"""Tables and pictures as people really save them."""
