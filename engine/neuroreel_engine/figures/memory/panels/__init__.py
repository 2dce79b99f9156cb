"""Each panel paints plain data into the box, or the slots, that it is given."""
