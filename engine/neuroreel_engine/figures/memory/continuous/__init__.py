"""The figures and animations of gray and color memories."""
