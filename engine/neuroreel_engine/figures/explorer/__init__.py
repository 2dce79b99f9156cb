"""`warp.html`: one file that plays a warp's timeline, and answers the pointer."""
