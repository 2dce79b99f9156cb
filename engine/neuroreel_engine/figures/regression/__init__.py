"""What a regression predicts: a curve, a surface, or predicted against true values."""
